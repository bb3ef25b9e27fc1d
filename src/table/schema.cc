#include "table/schema.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "table/dimensions.h"
#include "text/text_query.h"
#include "vector/distance.h"

namespace winnow {
namespace {

void Write(const Column& column, ByteWriter& out) {
  out.Put(column.id);
  out.PutArray(column.name);
  out.Put(column.type);
  out.Put(column.least);
  out.Put(column.most);
  out.PutFlag(column.nullable);
  out.PutFlag(column.is_text);
  out.PutFlag(column.is_inner);
  column.fill.Write(out);
  if (out.PutFlag(column.layout.has_value())) out.Put(*column.layout);
  if (out.PutFlag(column.index.has_value())) {
    out.Put(column.index->dimension);
    out.Put(column.index->metric);
    out.Put(column.index->quantization);
    out.Put(column.index->m);
    out.Put(column.index->ef_construction);
    out.PutFlag(column.index->has_graph);
    out.Put(column.index->generation);
  }
  if (out.PutFlag(column.analyzer.has_value())) column.analyzer->Write(out);
  WriteNotes(column.notes, out);
}

// The members of a braced list are evaluated in order.
VectorIndex ReadIndex(ByteReader& in) {
  return {.dimension = in.Get<std::uint32_t>(),
          .metric = in.Get<Metric>(),
          .quantization = in.Get<Quantization>(),
          .m = in.Get<std::uint32_t>(),
          .ef_construction = in.Get<std::uint32_t>(),
          .has_graph = in.GetFlag(),
          .generation = in.Get<std::uint32_t>()};
}

Column ReadColumn(ByteReader& in) {
  return {.id = in.Get<ColumnId>(),
          .name = in.GetString(),
          .type = in.Get<Type>(),
          .least = in.Get<std::int64_t>(),
          .most = in.Get<std::int64_t>(),
          .nullable = in.GetFlag(),
          .is_text = in.GetFlag(),
          .is_inner = in.GetFlag(),
          .fill = Value::Read(in),
          .layout = in.GetFlag() ? std::optional(in.Get<Layout>()) : std::nullopt,
          .index = in.GetFlag() ? std::optional(ReadIndex(in)) : std::nullopt,
          .analyzer = in.GetFlag() ? std::optional(AnalyzerOptions::Read(in)) : std::nullopt,
          .notes = ReadNotes(in)};
}

template <class... Args>
Failure Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return Fail(ErrorCode::kInvalidInput, format, std::forward<Args>(args)...);
}

Result<void> CheckInteger(const Column& column, std::int64_t value) {
  if (value >= column.least && value <= column.most) return {};
  return Invalid("{} is out of its range of {} to {}", value, column.least, column.most);
}

Result<void> CheckContents(const Column& column, const Value& value) {
  if (value.is_null()) return column.nullable ? Result<void>() : Invalid("it cannot be NULL");
  if (value.type() != column.type) {
    return Invalid("its type is {}, not {}", NameOf(column.type), NameOf(value.type()));
  }
  if (column.type == Type::kInt) return CheckInteger(column, value.integer());
  if (HoldingOf(column.type) == Holding::kReal && !std::isfinite(value.real())) {
    return Invalid("{} is not a finite number", value.real());
  }
  if (column.type == Type::kIntSet) {
    for (const std::int64_t member : Unpack<std::int64_t>(value.bytes())) {
      WINNOW_TRY(CheckInteger(column, member));
    }
  }
  if (column.type != Type::kVector) return {};
  if (column.index && value.floats().size() != column.index->dimension) {
    return Invalid("its vectors have {}, and this one has {}",
                   Counted(column.index->dimension, "value"), value.floats().size());
  }
  return CheckValues(value.floats());
}

Result<void> CheckColumn(const Column& column) {
  if (column.type == Type::kNull || column.type > Type::kVector) return Invalid("it has no type");
  if (column.is_text && column.type != Type::kString) return Invalid("only a string can be text");
  if (column.index) {
    if (column.type != Type::kVector) return Invalid("only a vector can have a KNN index");
    if (!column.fill.is_null()) return Invalid("an indexed vector cannot have a default");
    WINNOW_TRY(CheckVectorIndex(*column.index));
  }
  if (column.analyzer) {
    if (column.type != Type::kString) return Invalid("only a string can be a text field");
    if (!column.fill.bytes().empty()) return Invalid("a text field cannot have a default");
    WINNOW_TRY(column.analyzer->Check());
  }
  return column.fill.is_null() ? Result<void>() : CheckContents(column, column.fill);
}

bool MayFollow(const std::optional<VectorIndex>& before, const std::optional<VectorIndex>& after) {
  return before == after ||
         (before && after && after->generation > before->generation &&
          after->dimension == before->dimension && after->quantization == before->quantization);
}

Result<void> CheckWidened(const Column& before, const Column& after) {
  if (before.type != after.type || before.is_text != after.is_text) {
    return Invalid("its type cannot change");
  }
  if (after.least > before.least || after.most < before.most ||
      (before.nullable && !after.nullable)) {
    return Invalid("it can be widened, but not narrowed");
  }
  if (!MayFollow(before.index, after.index))
    return Invalid("a KNN index cannot be added, removed or changed; add a new column");
  if (before.analyzer != after.analyzer) {
    return Invalid("how its words are indexed cannot change; add a new column");
  }
  if (before.fill != after.fill) return Invalid("the value of its older rows cannot change");
  return {};
}

// What no declaration can get wrong, but a file can.
bool IsWellFormed(const Schema& schema) {
  std::set<ColumnId> ids;
  for (const Column& column : schema.columns) {
    if (column.id == 0 || column.id > schema.last_column_id || !ids.insert(column.id).second ||
        column.layout > Layout::kRowwise || !HasShapeOf(column, column.fill)) {
      return false;
    }
  }
  if (schema.expiry && (*schema.expiry >= schema.columns.size() ||
                        schema.columns[*schema.expiry].type != Type::kInt)) {
    return false;
  }
  return schema.last_column_id < kColumnIdsMax && schema.key_source <= KeySource::kClock &&
         schema.layout <= Layout::kRowwise && schema.access <= Access::kCached &&
         schema.keeper <= Keeper::kSql;
}

Result<void> InColumn(const Column& column, const Result<void>& checked) {
  if (checked) return {};
  return FailWithin(checked.error(), "column '{}'", column.name);
}

}  // namespace

void WriteNotes(const Notes& notes, ByteWriter& out) {
  out.Put<std::uint64_t>(notes.size());
  for (const auto& [name, value] : notes) {
    out.PutArray(name);
    out.PutArray(value);
  }
}

Notes ReadNotes(ByteReader& in) {
  Notes notes;
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    std::string name = in.GetString();
    notes[std::move(name)] = in.GetString();
  }
  return notes;
}

std::optional<std::size_t> Schema::Find(std::string_view name) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == name) return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> Schema::Find(ColumnId id) const {
  // Ids are given in order, so a table that was never altered needs no search.
  if (id - 1 < columns.size() && columns[id - 1].id == id) return id - 1;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].id == id) return i;
  }
  // A dimension column that is not listed is found where its whole column is.
  return IsDimensionId(id) ? Find(WholeIdOf(id)) : std::nullopt;
}

void Schema::Write(ByteWriter& out) const {
  out.Put<std::uint64_t>(columns.size());
  for (const Column& column : columns) winnow::Write(column, out);
  out.Put<std::uint64_t>(key);
  out.Put(key_source);
  out.Put(layout);
  if (out.PutFlag(tail_bytes_max.has_value())) out.Put(*tail_bytes_max);
  if (out.PutFlag(access.has_value())) out.Put(*access);
  out.Put(keeper);
  out.PutArray(keeper_data);
  if (out.PutFlag(expiry.has_value())) out.Put<std::uint64_t>(*expiry);
  out.Put(last_column_id);
  WriteNotes(notes, out);
}

Schema Schema::Read(ByteReader& in) {
  Schema schema;
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    schema.columns.push_back(ReadColumn(in));
  }
  schema.key = in.Get<std::uint64_t>();
  schema.key_source = in.Get<KeySource>();
  schema.layout = in.Get<Layout>();
  if (in.GetFlag()) schema.tail_bytes_max = in.Get<std::uint64_t>();
  if (in.GetFlag()) schema.access = in.Get<Access>();
  schema.keeper = in.Get<Keeper>();
  schema.keeper_data = in.GetString();
  if (in.GetFlag()) schema.expiry = in.Get<std::uint64_t>();
  schema.last_column_id = in.Get<ColumnId>();
  schema.notes = ReadNotes(in);
  if (!IsWellFormed(schema) || !CheckSchema(schema)) in.Reject();
  return schema;
}

void TableDefinition::Write(ByteWriter& out) const {
  out.Put(id);
  out.PutArray(name);
  schema.Write(out);
}

Table TableDefinition::Read(ByteReader& in) {
  return std::make_shared<const TableDefinition>(
      TableDefinition{.id = in.Get<TableId>(), .name = in.GetString(), .schema = Schema::Read(in)});
}

std::vector<std::size_t> TextFields(const Schema& schema) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (schema.columns[i].analyzer) places.push_back(i);
  }
  return places;
}

bool HasIndexedVectors(const Schema& schema) {
  return std::any_of(schema.columns.begin(), schema.columns.end(),
                     [](const Column& column) { return column.index.has_value(); });
}

Result<std::size_t> FindSoleVectorColumn(const Schema& schema) {
  const auto is_indexed = [](const Column& column) { return column.index.has_value(); };
  const auto count = std::count_if(schema.columns.begin(), schema.columns.end(), is_indexed);
  if (count != 1 || schema.key_column().type != Type::kInt) {
    return Fail(ErrorCode::kInvalidInput,
                "it must have an integer key and one vector column with a KNN index; use SQL");
  }
  return std::find_if(schema.columns.begin(), schema.columns.end(), is_indexed) -
         schema.columns.begin();
}

Result<void> CheckName(std::string_view what, std::string_view name, std::size_t bytes_max) {
  if (name.empty() || name.size() > bytes_max) {
    return Invalid("a {}'s name has 1 to {} bytes, and this one has {}", what, bytes_max,
                   name.size());
  }
  if (Printable(name) != name) {
    return Invalid("the {} name '{}' has a control character", what, Printable(name));
  }
  return {};
}

Result<void> CheckSchema(const Schema& schema) {
  if (schema.columns.size() > kColumnsMax) {
    return Invalid("the table has {} columns, and the limit is {}", schema.columns.size(),
                   kColumnsMax);
  }
  std::set<std::string_view> names;
  for (const Column& column : schema.columns) {
    WINNOW_TRY(CheckStoredName("column", column.name));
    if (!names.insert(column.name).second) return Invalid("column '{}' appears twice", column.name);
    WINNOW_TRY(InColumn(column, CheckColumn(column)));
  }
  if (const std::size_t fields = TextFields(schema).size(); fields > kTextFieldsMax) {
    return Invalid("the table has {} text fields, and the limit is {}", fields, kTextFieldsMax);
  }
  if (schema.key >= schema.columns.size()) return Invalid("the table has no key");
  const Column& key = schema.key_column();
  if (key.type != Type::kInt && (key.type != Type::kString || key.is_text)) {
    return InColumn(key, Invalid("a key is an integer or a string"));
  }
  if (key.type != Type::kInt && schema.key_source != KeySource::kNone) {
    return InColumn(key, Invalid("only an integer key can be generated"));
  }
  return {};
}

Result<void> CheckChange(const Schema& before, const Schema& after) {
  if (after.key >= after.columns.size() || after.key_column().id != before.key_column().id) {
    return InColumn(before.key_column(), Invalid("it must stay the key"));
  }
  WINNOW_TRY(CheckSchema(after));
  for (const Column& column : after.columns) {
    if (const std::optional<std::size_t> old = before.Find(column.id)) {
      WINNOW_TRY(InColumn(column, CheckWidened(before.columns[*old], column)));
    } else {
      WINNOW_TRY(CheckValue(column, column.fill));
    }
  }
  return {};
}

Result<void> CheckValue(const Column& column, const Value& value) {
  return InColumn(column, CheckContents(column, value));
}

bool HasShapeOf(const Column& column, const Value& value) {
  return value.is_null() ||
         (HoldingOf(value.type()) == HoldingOf(column.type) &&
          (!column.index || value.bytes().size() == column.index->dimension * sizeof(float)));
}

}  // namespace winnow
