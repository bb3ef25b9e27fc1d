#include "sql/postgres/tables/definition.h"

#include <algorithm>
#include <array>

#include "sql/postgres/types/array.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/text_search.h"

namespace winnow::pg {
namespace {

template <class Part, class Member, class Wanted>
const Part* FindPartBy(const std::vector<Part>& parts, Member Part::* member,
                       const Wanted& wanted) {
  const auto found = std::ranges::find(parts, wanted, member);
  return found == parts.end() ? nullptr : &*found;
}

std::string LexemesInOrder(std::string_view tsvector) {
  std::vector<std::pair<std::uint16_t, std::string_view>> occurrences;
  for (TsVectorReader reader(tsvector); reader.Next();) {
    if (reader.position_count() == 0) occurrences.emplace_back(1, reader.lexeme());
    for (std::size_t i = 0; i < reader.position_count(); ++i) {
      occurrences.emplace_back(reader.position(i).position, reader.lexeme());
    }
  }
  std::ranges::sort(occurrences);
  std::string text;
  for (const auto& [position, lexeme] : occurrences) AppendLexeme(lexeme, position, text);
  return text;
}

}  // namespace

std::string SequenceDefinition::stored_name() const { return fmt::format(".sequence.{}", oid); }

std::string IndexDefinition::key_table() const { return fmt::format(".keys.{}", oid); }

std::optional<std::size_t> Definition::FindColumn(std::string_view column_name) const {
  const ColumnDefinition* found = FindPartBy(columns, &ColumnDefinition::name, column_name);
  if (found == nullptr) return std::nullopt;
  return static_cast<std::size_t>(found - columns.data());
}

std::optional<std::size_t> Definition::ColumnNumbered(std::int16_t number) const {
  const ColumnDefinition* found = FindPartBy(columns, &ColumnDefinition::number, number);
  if (found == nullptr) return std::nullopt;
  return static_cast<std::size_t>(found - columns.data());
}

const IndexDefinition* Definition::FindIndex(Oid index_oid) const {
  return FindPartBy(indexes, &IndexDefinition::oid, index_oid);
}

const IndexDefinition* Definition::FindIndex(std::string_view index_name) const {
  return FindPartBy(indexes, &IndexDefinition::name, index_name);
}

const ConstraintDefinition* Definition::FindConstraint(std::string_view constraint_name) const {
  return FindPartBy(constraints, &ConstraintDefinition::name, constraint_name);
}

const IndexDefinition* Definition::primary_key() const {
  return FindPartBy(indexes, &IndexDefinition::is_primary, true);
}

std::string_view NameOf(IndexMethod method) {
  constexpr std::array<std::string_view, 7> kNames = {"btree", "hash", "gin",    "gist",
                                                      "brin",  "hnsw", "ivfflat"};
  return kNames[static_cast<std::size_t>(method)];
}

Value FromStored(Storage storage, const Datum& stored, Type held) {
  if (storage == Storage::kPlain || stored.is_null) return stored.Copy(held);
  ArrayBuilder array(SqlType{TypeId::kInt8});
  for (const std::int64_t member : Unpack<std::int64_t>(stored.bytes)) {
    array.Add(Datum{false, member});
  }
  return array.Finish().value_or(Value());
}

Result<Value> ToStored(Storage storage, Value value) {
  if (storage == Storage::kPlain || value.is_null()) return value;
  std::vector<std::int64_t> members;
  for (const Datum member : ArrayView(SqlType{TypeId::kInt8}, value.bytes())) {
    if (member.is_null) return Raise("22004", "array must not contain nulls");
    members.push_back(member.integer);
  }
  return Value::IntSet(std::move(members));
}

Value StoredForm(const HiddenColumn& hidden, Value value) {
  if (hidden.kind == HiddenColumn::Kind::kVector || value.is_null()) return value;
  return Value::String(LexemesInOrder(value.bytes()));
}

}  // namespace winnow::pg
