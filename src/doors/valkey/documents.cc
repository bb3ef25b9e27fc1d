#include "doors/valkey/documents.h"

#include <cmath>

#include "doors/valkey/json_target.h"
#include "expr/format.h"
#include "expr/json_edit.h"
#include "keyspace/document.h"

namespace winnow::valkey {

FoundDocument::FoundDocument(const keyspace::Index& index, const Key* key, std::int64_t dialect)
    : index_(index),
      key_(key),
      gives_arrays_(dialect >= 3),
      hash_(key != nullptr && key->kind == KeyKind::kHash ? key->body : std::string_view()) {}

Result<std::optional<std::string_view>> FoundDocument::Find(std::string_view name) {
  const keyspace::Field* field = index_.FindField(name);
  if (key_ == nullptr || key_->kind != KeyKind::kJson)
    return hash_.Find(field != nullptr ? field->identifier : name);
  JsonQuery own;
  if (field == nullptr) {
    WINNOW_ASSIGN(own, JsonQuery::Parse(name));
  }
  WINNOW_ASSIGN(const std::vector<JsonMatch> matches,
                (field != nullptr ? field->path : own).Find(key_->body));
  if (matches.empty()) return std::nullopt;
  if (!gives_arrays_ && matches.size() == 1) {
    const std::string_view json = matches[0].value;
    if (json == "null") return std::nullopt;
    return KindOfJson(json) == JsonKind::kString && name != "$" ? JsonString(json, scratch_) : json;
  }
  WINNOW_ASSIGN(scratch_, ArrayOfMatches(matches));
  return scratch_;
}

void FoundDocument::AddAll(ReplyList& pairs,
                           const std::function<bool(std::string_view)>& known) const {
  const auto add = [&](std::string_view name, std::string_view value) {
    if (known(name)) return;
    Reply& pair = pairs.Next();
    pair.Bulk(name);
    pair.Bulk(value);
  };
  for (const auto& [name, value] : hash_.fields()) add(name, value);
  if (key_ != nullptr && key_->kind == KeyKind::kJson)
    add("$", gives_arrays_ ? '[' + key_->body + ']' : key_->body);
}

Result<void> ForEachDocument(
    const Call& call, const keyspace::Index& index, std::span<const std::string> names,
    std::int64_t dialect, const std::function<Result<void>(std::size_t, FoundDocument&)>& visit) {
  constexpr std::size_t kReadTogether = 64;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i % kReadTogether == 0) {
      WINNOW_TRY(call.session.stop().Check());
      call.keys.Forget();
      const auto next = names.subspan(i, std::min(kReadTogether, names.size() - i));
      WINNOW_TRY(call.keys.ReadAhead(call.state.db,
                                     std::vector<std::string_view>(next.begin(), next.end())));
    }
    WINNOW_ASSIGN(const Key* key, call.keys.Read(call.state.db, names[i]));
    FoundDocument document(index, key, dialect);
    WINNOW_TRY(visit(i, document));
  }
  return {};
}

void SendAsMap(std::uint64_t total, const ReplyList& results, Reply& reply) {
  reply.Map(5);
  reply.Simple("attributes");
  reply.Array(0);
  reply.Simple("format");
  reply.Simple("STRING");
  reply.Simple("total_results");
  reply.Count(total);
  reply.Simple("results");
  results.SendAsArray(reply);
  reply.Simple("warning");
  reply.Array(0);
}

std::string NumberText(double number) {
  if (std::abs(number) == keyspace::kInfinite) return number < 0 ? "-inf" : "inf";
  std::string text;
  AppendShortest(number + 0.0, text);
  return text;
}

}  // namespace winnow::valkey
