#include "keyspace/index.h"

#include <algorithm>
#include <set>

#include "base/ascii.h"
#include "expr/format.h"
#include "table/unfinished.h"

namespace winnow::keyspace {
namespace {

constexpr std::string_view kSkipsOldKeysNote = "skips old keys";

std::string DataOf(const IndexSpec& spec, TableId keys) {
  ByteWriter out;
  out.Put(keys);
  out.PutArray(spec.name);
  out.Put(spec.kind);
  out.Put<std::uint64_t>(spec.prefixes.size());
  for (const std::string& prefix : spec.prefixes) out.PutArray(prefix);
  out.Put(spec.score);
  WriteNotes(spec.notes, out);
  out.Put<std::uint64_t>(spec.fields.size());
  for (const FieldSpec& field : spec.fields) {
    out.PutArray(field.identifier);
    out.PutArray(field.alias);
    out.Put(field.type);
    out.Put(field.separator);
    out.PutFlag(field.is_case_sensitive);
    out.Put(field.weight);
    out.Put(field.element);
    WriteNotes(field.notes, out);
  }
  return std::string(AsText(out.bytes()));
}

// The members of a braced list are evaluated in order.
FieldSpec ReadField(ByteReader& in) {
  return {.identifier = in.GetString(),
          .alias = in.GetString(),
          .type = in.Get<FieldType>(),
          .separator = in.Get<char>(),
          .is_case_sensitive = in.GetFlag(),
          .weight = in.Get<double>(),
          .element = in.Get<Element>(),
          .notes = ReadNotes(in),
          .analyzer = {},
          .vector = {}};
}

Result<void> CheckSpec(const IndexSpec& spec) {
  const auto past = [](std::string_view what, std::size_t count,
                       std::size_t limit) -> Result<void> {
    if (count <= limit) return {};
    return Fail(ErrorCode::kInvalidInput, "there are {} {}, and the limit is {}", count, what,
                limit);
  };
  WINNOW_TRY(past("bytes in the index's name", spec.name.size(), kIndexNameBytesMax));
  WINNOW_TRY(past("prefixes", spec.prefixes.size(), kPrefixesMax));
  for (const std::string& prefix : spec.prefixes) {
    WINNOW_TRY(past("bytes in a prefix", prefix.size(), kPrefixBytesMax));
  }
  const std::size_t tags = std::ranges::count(spec.fields, FieldType::kTag, &FieldSpec::type);
  WINNOW_TRY(
      past("fields, with each TAG counted twice", spec.fields.size() + tags, kColumnsMax - 2));
  std::set<std::string_view> aliases = {kKeyColumnName};
  for (const FieldSpec& field : spec.fields) {
    if (!aliases.insert(field.alias).second) {
      return Fail(ErrorCode::kInvalidInput, "Duplicate field in schema - {}",
                  QuotedExcerpt(field.alias));
    }
    if (spec.kind == KeyKind::kJson) WINNOW_TRY(JsonQuery::Parse(field.identifier));
  }
  return {};
}

// SQL ignores the case of names, and has limits on them that an alias does not.
Column& AddColumn(std::string_view wanted, Type type, Schema& schema) {
  std::string name(wanted);
  const auto is_taken = [&](const Column& other) { return SameWord(other.name, name); };
  for (std::size_t number = schema.columns.size();
       !CheckName("column", name) || std::ranges::any_of(schema.columns, is_taken); ++number) {
    name = fmt::format("field_{}", number);
  }
  Column& column = schema.columns.emplace_back();
  column.id = ++schema.last_column_id;
  column.name = std::move(name);
  column.type = type;
  return column;
}

Type TypeOfColumn(FieldType type) {
  if (type == FieldType::kNumeric) return Type::kDouble;
  return type == FieldType::kVector ? Type::kVector : Type::kString;
}

bool HoldsField(const Column& column, FieldType type) {
  return type <= FieldType::kVector && column.type == TypeOfColumn(type) &&
         column.analyzer.has_value() == (type == FieldType::kText) &&
         column.index.has_value() == (type == FieldType::kVector);
}

std::uint64_t SourceOf(const FieldSpec& field) {
  const std::array<std::uint32_t, 4> how = {
      static_cast<std::uint32_t>(field.type), static_cast<std::uint8_t>(field.separator),
      static_cast<std::uint32_t>(field.element), field.vector.dimension};
  return Hash(AsBytes(field.identifier), Hash(AsBytes(how)));
}

}  // namespace

Result<Table> Index::Define(const IndexSpec& spec, TableId id, std::string table_name, TableId keys,
                            bool is_filling) {
  WINNOW_TRY(CheckSpec(spec));
  TableDefinition table{id, std::move(table_name), {}};
  Schema& schema = table.schema;
  schema.keeper = Keeper::kIndex;
  schema.keeper_data = DataOf(spec, keys);
  if (is_filling) schema.notes[std::string(kUnfinishedNote)] = "";
  if (spec.skips_old_keys) schema.notes[std::string(kSkipsOldKeysNote)] = "";
  AddColumn(kKeyColumnName, Type::kString, schema).nullable = false;
  for (const FieldSpec& field : spec.fields) {
    Column& column = AddColumn(field.alias, TypeOfColumn(field.type), schema);
    column.is_text = field.type == FieldType::kText;
    if (column.is_text) column.analyzer = field.analyzer;
    if (field.type == FieldType::kVector) column.index = field.vector;
  }
  for (const FieldSpec& field : spec.fields) {
    if (field.type != FieldType::kTag) continue;
    AddColumn("__signature_" + field.alias, Type::kInt, schema).is_inner = true;
  }
  schema.expiry = schema.columns.size();
  AddColumn("__expires", Type::kInt, schema).is_inner = true;
  WINNOW_TRY(CheckSchema(schema));
  return std::make_shared<const TableDefinition>(std::move(table));
}

Result<Index> Index::Of(Table table) {
  const Schema& schema = table->schema;
  ByteReader in(AsBytes(schema.keeper_data));
  Index index;
  index.keys = in.Get<TableId>();
  index.is_filling = IsUnfinished(schema);
  index.skips_old_keys = schema.notes.contains(kSkipsOldKeysNote);
  index.name = in.GetString();
  index.kind = in.Get<KeyKind>();
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    index.prefixes.push_back(in.GetString());
  }
  index.score = in.Get<double>();
  index.notes = ReadNotes(in);
  const auto count = in.Get<std::uint64_t>();
  if (count >= schema.columns.size()) in.Reject();
  std::size_t next_signature = 1 + count;
  std::uint32_t next_text = 0;
  while (index.fields.size() < count && in.ok()) {
    Field& field = index.fields.emplace_back(Field{ReadField(in)});
    field.column = index.fields.size();
    if (!HoldsField(schema.columns[field.column], field.type)) in.Reject();
    field.analyzer = schema.columns[field.column].analyzer.value_or(AnalyzerOptions());
    field.vector = schema.columns[field.column].index.value_or(VectorIndex());
    if (field.type == FieldType::kTag) field.signature_column = next_signature++;
    if (field.type == FieldType::kText) field.text_place = next_text++;
    if (index.kind == KeyKind::kJson) {
      WINNOW_ASSIGN(field.path, JsonQuery::Parse(field.identifier));
    }
    field.source = SourceOf(field);
    index.has_text_or_vectors |= field.type >= FieldType::kText;
  }
  if (!in.finished() || schema.expiry != next_signature || TextFields(schema).size() != next_text) {
    return Fail(ErrorCode::kDamaged, "the definition of index '{}' is malformed", table->name);
  }
  index.table = std::move(table);
  return index;
}

Table Index::Filled() const {
  auto filled = std::make_shared<TableDefinition>(*table);
  filled->schema.notes.erase(std::string(kUnfinishedNote));
  return filled;
}

const Field* Index::FindField(std::string_view wanted) const {
  auto found = std::ranges::find(fields, wanted, &Field::alias);
  if (found == fields.end()) found = std::ranges::find(fields, wanted, &Field::identifier);
  return found == fields.end() ? nullptr : &*found;
}

bool Index::Covers(std::string_view key) const {
  return std::ranges::any_of(prefixes, [&](const auto& prefix) { return key.starts_with(prefix); });
}

}  // namespace winnow::keyspace
