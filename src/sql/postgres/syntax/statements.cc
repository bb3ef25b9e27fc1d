// Tells statements apart.
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

bool SeesQueryOrModification(TokenStream& in) {
  return in.SeesAny("select insert update delete with values table ( merge");
}

ExplainStatement ReadExplain(TokenStream& in, const Source& source) {
  ExplainStatement explain;
  const std::uint32_t begin = in.offset();
  if (in.Sees("(") && !SeesQuery(in, 1) && !in.Peek(1).Is("(")) {
    explain.options = ReadOptions(in);
  } else {
    if (in.AcceptAny("analyze analyse")) explain.options.push_back({"analyze", {}, {}, begin});
    if (in.Accept("verbose")) explain.options.push_back({"verbose", {}, {}, begin});
  }
  if (!SeesQueryOrModification(in) && !in.SeesAny("execute declare create refresh")) in.Reject();
  explain.statement = ReadStatement(in, source);
  return explain;
}

Statement::Body ReadBody(TokenStream& in, const Source& source) {
  if (SeesQueryOrModification(in)) return ReadQueryOrModification(in);
  if (std::optional<Statement::Body> body = ReadSessionStatement(in, source)) {
    return std::move(*body);
  }
  if (in.Accept("copy")) return ReadCopy(in, source);
  if (in.Accept("create")) return ReadCreate(in, source);
  if (in.Accept("alter")) return ReadAlter(in);
  if (in.Accept("drop")) return ReadDrop(in);
  if (in.Accept("truncate")) return ReadTruncate(in);
  if (in.Accept("comment")) return ReadComment(in);
  if (in.Accept("reindex")) return ReadReindex(in);
  if (in.Accept("vacuum")) return ReadVacuum(in, false);
  if (in.AcceptAny("analyze analyse")) return ReadVacuum(in, true);
  if (in.Accept("explain")) return ReadExplain(in, source);
  if (in.Accept("checkpoint")) return CheckpointStatement{};
  for (const char* phrase :
       {"call", "cluster", "do", "grant", "import foreign schema", "listen", "load", "lock",
        "notify", "reassign owned", "refresh materialized view", "revoke", "security label"}) {
    in.RefuseAt(phrase);
  }
  in.Reject();
  return {};
}

}  // namespace

std::shared_ptr<const Statement> EndStatement(TokenStream& in, Statement::Body body,
                                              const Source& source, std::uint32_t begin) {
  const std::size_t parameters = in.TakeParameters();
  in.NoteParameter(parameters);
  return in.Share(Statement{std::move(body), parameters, source, begin, in.taken_end()});
}

std::shared_ptr<const Statement> ReadStatement(TokenStream& in, const Source& source) {
  const std::uint32_t begin = in.offset();
  return EndStatement(in, ReadBody(in, source), source, begin);
}

std::shared_ptr<const Statement> ReadQueryStatement(TokenStream& in, const Source& source) {
  const std::uint32_t begin = in.offset();
  return EndStatement(in, ReadQuery(in), source, begin);
}

}  // namespace winnow::pg::grammar
