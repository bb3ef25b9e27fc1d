// The commands of search, and those of them that are short.
#include "doors/valkey/index_access.h"

namespace winnow::valkey {
namespace {

// Says whether those were the last. Outside EXEC they go in several batches, so that any number
// can.
Result<bool> DeleteDocuments(Call& call, const keyspace::Index& index) {
  constexpr std::uint64_t kKeysPerBatch = 8192;
  WINNOW_ASSIGN(TableView rows, AwaitRows(call, index, 0));
  Query query;
  if (!call.is_in_exec) query.limit = kKeysPerBatch;
  query.outputs = {Expression::Input(keyspace::Index::kKeyColumn, Type::kString)};
  WINNOW_ASSIGN(const auto cursor, Cursor::Open(std::move(rows), query, call.for_queries()));
  std::vector<std::string> names;
  WINNOW_TRY(cursor->ForEachRow([&](const auto& columns, std::size_t i) {
    names.emplace_back(columns[0]->bytes[i]);
    return Result<void>();
  }));
  for (const std::string& name : names) WINNOW_TRY(call.keys.Delete(call.state.db, name));
  return names.size() != query.limit;
}

Result<void> DropIndex(Call& call) {
  Arguments rest = call.From(2);
  const bool deletes_keys = rest.Take("DD");
  rest.Take("");  // One client sends that in place of DD.
  if (!rest.empty()) return rest.Unexpected();
  WINNOW_ASSIGN(const keyspace::SharedIndex index, IndexOf(call));
  WINNOW_ASSIGN(const bool is_done, deletes_keys ? DeleteDocuments(call, *index) : true);
  if (!is_done) {
    call.sequel = Sequel::kRepeat;
    return {};
  }
  call.reply.Ok();
  return call.keys.DropIndex(*index);
}

Result<void> ListIndexes(Call& call) {
  const auto& indexes = call.keys.layout().databases[call.state.db].indexes;
  call.reply.Array(indexes.size());
  for (const keyspace::SharedIndex& index : indexes) call.reply.Simple(index->name);
  return {};
}

template <Handler kSearch>
Result<void> AsSearch(Call& call) {
  return CountSearch(call, kSearch);
}

constexpr unsigned kReadsIndex = Command::kReads | Command::kAlone | Command::kSearch;
constexpr unsigned kWritesIndex = Command::kWrites | Command::kAlone | Command::kSearch;

constexpr std::array kIndexCommands = std::to_array<Command>({
    {"ft.create", -2, kWritesIndex, {}, CreateIndex},
    {"ft.dropindex", -2, kWritesIndex | Command::kForAdmins, {}, DropIndex},
    {"ft._list", 1, kReadsIndex, {}, ListIndexes},
    {"ft.info", -2, kReadsIndex, {}, IndexInfo},
    {"ft.search", -3, kReadsIndex, {}, AsSearch<Search>},
    {"ft.aggregate", -3, kReadsIndex, {}, AsSearch<AggregateRows>},
    {"ft.explain", -3, kReadsIndex, {}, Explain},
    {"ft.explaincli", -3, kReadsIndex, {}, Explain},
});

}  // namespace

std::span<const Command> IndexCommands() { return kIndexCommands; }

}  // namespace winnow::valkey
