#include "doors/http/write_plan.h"

#include <algorithm>
#include <cmath>

#include "base/ascii.h"
#include "doors/http/conditions.h"
#include "expr/parse.h"

namespace winnow::http {
namespace {

// The column decides what it becomes. So an array may be a vector, a set or JSON, and a fraction
// keeps its digits.
Value ValueToStore(const Json& given) {
  if (given.kind() == JsonKind::kNull) return {};
  if (given.kind() == JsonKind::kString) return Value::String(*given.String());
  if (given.kind() == JsonKind::kNumber) {
    // A real that may be the rounding of some other integer goes as one, to be refused as such.
    std::optional<Value> number = TryParseNumber(given.text());
    if (number && (number->type() == Type::kInt ||
                   (std::abs(number->real()) >= 0x1p53 && std::abs(number->real()) < 0x1p63))) {
      return std::move(*number);
    }
  }
  return Value::OfBytes(Type::kJson, std::string(given.text()));
}

Result<Value> KeyOf(const Json& id) {
  if (id.kind() == JsonKind::kString) return id.Scalar();
  const Result<std::int64_t> number = ParseInteger(id.text());
  if (!number) return id.Refuse("expected a string, or a whole number that fits 63 bits");
  return Value::Int(*number);
}

Result<void> AddRow(Keys& keys, WritePlan& plan) {
  WINNOW_ASSIGN(const Json doc, keys.Need("doc"));
  WINNOW_ASSIGN(std::vector<Member> members, doc.Members());
  std::optional<Json> id = keys.Take("id", "_id");
  const auto inner =
      std::ranges::find_if(members, [](const Member& one) { return SameWord(one.key, "id"); });
  if (inner != members.end()) {
    if (id && id->text() != inner->value.text()) return inner->value.Refuse("it differs from id");
    if (inner->value.kind() != JsonKind::kNull) id = inner->value;
    members.erase(inner);
  }
  Value key;
  if (id) {
    WINNOW_ASSIGN(key, KeyOf(*id));
    plan.id = id->text();
  }
  Sql& statement = plan.statement << " (id";
  for (const Member& member : members) {
    WINNOW_ASSIGN(const std::string name, Quoted(member.key, member.value));
    statement << "," << name;
  }
  statement.parameters.reserve(members.size() + 1);
  statement << ") VALUES (" << std::move(key);
  for (const Member& member : members) statement << "," << ValueToStore(member.value);
  statement << ")";
  return {};
}

Result<void> AddAssignments(Keys& keys, Sql& statement) {
  WINNOW_ASSIGN(const Json doc, keys.Need("doc"));
  WINNOW_ASSIGN(const std::vector<Member> members, doc.Members());
  if (members.empty()) return doc.Refuse("it has no field to set");
  for (const Member& member : members) {
    WINNOW_ASSIGN(const std::string name, Quoted(member.key, member.value));
    statement << (&member == members.data() ? " SET " : ", ") << name << " = "
              << ValueToStore(member.value);
  }
  return {};
}

Result<void> AddQuery(const Json& query, Sql& statement) {
  const Operands operands;
  ConditionReader reader(operands, true);
  WINNOW_ASSIGN(const Condition condition, reader.Read(query));
  Sql where;
  if (!condition.texts.empty()) {
    WINNOW_ASSIGN(Value text, reader.TextOf(condition));
    where << "MATCH(" << std::move(text) << ")";
  }
  if (!condition.filter.empty()) where.Then(" AND ") << condition.filter;
  statement << (where.empty() ? Sql("TRUE") : where);
  if (reader.negates()) statement << " OPTION not_terms_only_allowed=1";
  return {};
}

Result<void> AddWhere(const Json& request, Keys& keys, WritePlan& plan) {
  const std::optional<Json> id = keys.Take("id", "_id");
  const std::optional<Json> query = keys.Take("query");
  WINNOW_TRY(keys.Finish());
  if (id.has_value() == query.has_value()) {
    return request.Refuse("it needs either \"id\" or \"query\"");
  }
  plan.statement << " WHERE ";
  if (query) return AddQuery(*query, plan.statement);
  if (id->kind() == JsonKind::kArray) {
    WINNOW_ASSIGN(const Sql among, AmongValues("id", *id));
    plan.statement << among;
    return {};
  }
  WINNOW_ASSIGN(Value key, KeyOf(*id));
  plan.id = id->text();
  plan.statement << "id = " << std::move(key);
  return {};
}

}  // namespace

std::optional<Verb> VerbNamed(std::string_view name) {
  if (name == "insert") return Verb::kInsert;
  if (name == "replace") return Verb::kReplace;
  if (name == "update") return Verb::kUpdate;
  if (name == "delete") return Verb::kDelete;
  return std::nullopt;
}

std::string WritePlan::IdOfRow(std::uint64_t last_insert_id) const {
  // A key that is a string has no number.
  const bool is_number = adds_row() && (last_insert_id != 0 || id.empty());
  return is_number ? std::to_string(last_insert_id) : id;
}

Result<void> PlanWrite(Verb verb, const Json& request, WritePlan& plan) {
  plan = {};
  plan.verb = verb;
  WINNOW_ASSIGN(Keys keys, Keys::Of(request));
  WINNOW_ASSIGN(const Json table, keys.Need("table", "index"));
  WINNOW_ASSIGN(plan.table, table.String());
  WINNOW_ASSIGN(const std::string name, Quoted(plan.table, table));
  if (plan.adds_row()) {
    plan.statement << (verb == Verb::kInsert ? "INSERT INTO " : "REPLACE INTO ") << name;
    WINNOW_TRY(AddRow(keys, plan));
    return keys.Finish();
  }
  plan.statement << (verb == Verb::kUpdate ? "UPDATE " : "DELETE FROM ") << name;
  if (verb == Verb::kUpdate) WINNOW_TRY(AddAssignments(keys, plan.statement));
  return AddWhere(request, keys, plan);
}

Result<Sql> PlanPartialReplace(std::string_view table, std::string id, const Json& request) {
  WINNOW_ASSIGN(Keys keys, Keys::Of(request));
  WINNOW_ASSIGN(const std::string name, Quoted(table, request));
  Sql statement("REPLACE INTO " + name);
  WINNOW_TRY(AddAssignments(keys, statement));
  WINNOW_TRY(keys.Finish());
  statement << " WHERE id = " << Value::String(std::move(id));
  return statement;
}

}  // namespace winnow::http
