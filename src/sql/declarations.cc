#include "sql/declarations.h"

#include <array>
#include <bit>

#include "expr/format.h"
#include "expr/parse.h"
#include "sql/columns.h"
#include "sql/text_options.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr std::int64_t kUint32Max = std::numeric_limits<std::uint32_t>::max();

struct TypeName {
  std::string_view name;
  Type type;
  bool is_uint32 = false;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"bigint", Type::kInt},
    {"integer", Type::kInt, true},
    {"int", Type::kInt, true},
    {"uint", Type::kInt, true},
    {"bit", Type::kInt, true},
    {"timestamp", Type::kInt, true},
    {"bool", Type::kBool},
    {"boolean", Type::kBool},
    {"float", Type::kFloat},
    {"double", Type::kDouble},
    {"text", Type::kString},
    {"string", Type::kString},
    {"json", Type::kJson},
    {"multi", Type::kIntSet, true},
    {"mva", Type::kIntSet, true},
    {"multi64", Type::kIntSet},
    {"mva64", Type::kIntSet},
    {"float_vector", Type::kVector},
});

Failure BadValue(const Property& property, std::string_view expected) {
  return Fail(ErrorCode::kInvalidInput, "{} is {}, and must be {}", property.name,
              QuotedExcerpt(property.value), expected);
}

// Which of `choices` its value is.
Result<std::size_t> Choice(const Property& property,
                           std::initializer_list<std::string_view> choices) {
  std::string all;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (SameWord(property.value, choices.begin()[i])) return i;
    all += i == 0 ? "" : (i + 1 == choices.size() ? " or " : ", ");
    all += choices.begin()[i];
  }
  return BadValue(property, all);
}

Result<std::uint32_t> Positive(const Property& property) {
  const Result<std::int64_t> number = ParseInteger(property.value);
  if (!number || *number < 1 || *number > kUint32Max) {
    return BadValue(property, "a positive integer that fits 32 bits");
  }
  return static_cast<std::uint32_t>(*number);
}

Result<std::uint64_t> ByteCount(const Property& property) {
  std::string_view digits = property.value;
  const std::size_t unit =
      digits.empty() ? 0 : std::string_view("kmgt").find(FoldCase(digits.back())) + 1;
  if (unit != 0) digits.remove_suffix(1);
  const Result<std::int64_t> number = ParseInteger(digits);
  if (!number || *number < 1 || *number > std::numeric_limits<std::int64_t>::max() >> (10 * unit)) {
    return BadValue(property, "a size such as 128M");
  }
  return *number << (10 * unit);
}

Result<Layout> LayoutOf(const Property& property) {
  WINNOW_ASSIGN(const std::size_t choice, Choice(property, {"columnar", "rowwise"}));
  return choice == 0 ? Layout::kColumnar : Layout::kRowwise;
}

Result<void> CheckDistinct(std::span<const Property> properties) {
  for (std::size_t i = 0; i < properties.size(); ++i) {
    const auto before = properties.first(i);
    if (std::ranges::find(before, properties[i].name, &Property::name) != before.end()) {
      return Fail(ErrorCode::kInvalidInput, "{} is given twice", Excerpt(properties[i].name));
    }
  }
  return {};
}

// Those that change no answer, and are only kept.
Result<void> CheckNoted(const Property& property) {
  const std::string& name = property.name;
  if (name == "access_secondary") {
    WINNOW_TRY(Choice(property, {"file", "mmap"}));
  } else if (IsOneOf(name, {"access_plain_attrs", "access_blob_attrs", "access_doclists",
                            "access_hitlists", "access_dict"})) {
    WINNOW_TRY(Choice(property, {"file", "mmap", "mmap_preread", "mlock"}));
  } else if (name == "docstore_compression") {
    WINNOW_TRY(Choice(property, {"lz4", "lz4hc", "none"}));
  } else if (name == "docstore_block_size") {
    WINNOW_TRY(ByteCount(property));
  } else if (name == "docstore_compression_level" || name == "optimize_cutoff") {
    WINNOW_TRY(Positive(property));
  } else if (name == "preopen") {
    WINNOW_TRY(Choice(property, {"0", "1"}));
  } else {
    return Fail(ErrorCode::kUnsupported, "the table option {} is not supported", Excerpt(name));
  }
  return {};
}

// Returns whether it is one of an index's.
Result<bool> ApplyToIndex(const Property& property, VectorIndex& index) {
  const std::string& name = property.name;
  if (name == "knn_type") {
    WINNOW_TRY(Choice(property, {"hnsw"}));
  } else if (name == "knn_dims") {
    WINNOW_ASSIGN(index.dimension, Positive(property));
  } else if (name == "hnsw_m") {
    WINNOW_ASSIGN(index.m, Positive(property));
  } else if (name == "hnsw_ef_construction") {
    WINNOW_ASSIGN(index.ef_construction, Positive(property));
  } else if (name == "hnsw_similarity") {
    WINNOW_ASSIGN(const std::size_t choice, Choice(property, {"l2", "ip", "cosine"}));
    index.metric = std::array{Metric::kL2, Metric::kInnerProduct, Metric::kCosine}[choice];
  } else if (name == "quantization") {
    using enum Quantization;
    WINNOW_ASSIGN(const std::size_t choice,
                  Choice(property, {"auto", "1bit", "1bitsimple", "4bit", "8bit", "none"}));
    index.quantization = std::array{kAuto, k1Bit, k1Bit, k4Bit, k8Bit, kNone}[choice];
  } else {
    return false;
  }
  return true;
}

Result<void> ApplyToColumn(std::span<const Property> properties, Column& column) {
  WINNOW_TRY(CheckDistinct(properties));
  VectorIndex index;
  for (const Property& property : properties) {
    WINNOW_ASSIGN(const bool is_of_index, ApplyToIndex(property, index));
    if (is_of_index) {
      column.index = index;
    } else if (property.name == "engine") {
      WINNOW_ASSIGN(column.layout, LayoutOf(property));
    } else if (IsOneOf(property.name, {"fast_fetch", "secondary_index", "hash"})) {
      WINNOW_TRY(Choice(property, {"0", "1"}));
      column.notes[property.name] = property.value;
    } else if (IsTextOption(property.name)) {
      if (!IsIndexed(column)) {
        return Fail(ErrorCode::kInvalidInput, "only indexed text takes the option {}",
                    property.name);
      }
      WINNOW_TRY(CheckTextOption(property));
      column.notes[property.name] = property.value;
    } else {
      return Fail(ErrorCode::kUnsupported, "the option {} is not supported",
                  Excerpt(property.name));
    }
  }
  if (!column.index) return {};
  if (column.type != Type::kVector) {
    return Fail(ErrorCode::kInvalidInput, "only a float_vector takes the options of KNN");
  }
  for (const std::string_view needed : {"knn_type", "knn_dims"}) {
    if (std::ranges::find(properties, needed, &Property::name) == properties.end()) {
      return Fail(ErrorCode::kInvalidInput, "KNN needs the option {}", needed);
    }
  }
  return CheckVectorIndex(index);
}

Result<void> ApplyType(const ColumnDeclaration& declaration, Column& column) {
  const auto named = std::ranges::find(kTypeNames, declaration.type, &TypeName::name);
  if (named == kTypeNames.end()) {
    return Fail(ErrorCode::kUnsupported, "the type {} is not supported", Excerpt(declaration.type));
  }
  column.type = named->type;
  column.is_text = declaration.type == "text";
  if (named->is_uint32) {
    column.least = 0;
    column.most = kUint32Max;
  }
  if (declaration.type == "timestamp") column.notes.emplace(kTypeNote, "timestamp");
  if (declaration.type == "bit") {
    const std::uint64_t bits = declaration.size.value_or(0);
    if (bits < 1 || bits > 32) return Fail(ErrorCode::kInvalidInput, "bit(N) needs N from 1 to 32");
    column.most = (std::int64_t{1} << bits) - 1;
  } else if (declaration.size) {
    return Fail(ErrorCode::kInvalidInput, "the type {} takes no size", declaration.type);
  }
  return {};
}

Result<void> ApplyFlags(const std::vector<std::string>& flags, Column& column) {
  for (const std::string& flag : flags) {
    if (flag == "not null") column.nullable = false;
    const bool fits =
        flag == "null" || flag == "not null" ||
        (column.type == Type::kString && IsOneOf(flag, {"indexed", "stored", "attribute"})) ||
        (column.name == kKeyName && (flag == "primary key" || flag == "serial"));
    if (!fits)
      return Fail(ErrorCode::kUnsupported, "{} is not supported for it", Excerpt(Upper(flag)));
  }
  std::string given;
  for (const char* flag : {"indexed", "stored", "attribute"}) {
    if (std::ranges::count(flags, flag) != 0)
      given += (given.empty() ? "" : " ") + std::string(flag);
  }
  if (given.empty()) return {};
  column.is_text = !given.ends_with("attribute");
  if (given != FlagsOf(column)) column.notes.emplace(kFlagsNote, given);
  return {};
}

Result<void> MakeKey(const ColumnDeclaration& declaration, Column& column, Schema& schema) {
  const bool serial = std::ranges::count(declaration.flags, "serial") != 0;
  column.nullable = false;
  if (declaration.type == "bigint") {
    column.least = 0;
    schema.key_source = serial ? KeySource::kSerial : KeySource::kClock;
  } else if (column.type == Type::kString && !IsField(column) && !serial) {
    schema.key_source = KeySource::kNone;
  } else {
    return Fail(ErrorCode::kInvalidInput, "it is the key, so it is a bigint or a string");
  }
  return {};
}

Result<Column> Declare(const ColumnDeclaration& declaration, Schema& schema) {
  Column column;
  column.name = declaration.name;
  WINNOW_TRY(ApplyType(declaration, column));
  WINNOW_TRY(ApplyFlags(declaration.flags, column));
  WINNOW_TRY(ApplyToColumn(declaration.properties, column));
  if (column.name == kKeyName) WINNOW_TRY(MakeKey(declaration, column, schema));
  column.fill = DefaultOf(column);
  return column;
}

auto BitsOf(const Column& column) {
  return std::bit_width(static_cast<std::uint64_t>(column.most));
}

std::string DeclaredType(const Column& column) {
  const bool narrow = FitsUint32(column);
  switch (column.type) {
    case Type::kInt:
      if (!narrow) return "bigint";
      if (IsTimestamp(column)) return "timestamp";
      return column.most == kUint32Max ? "integer" : fmt::format("bit({})", BitsOf(column));
    case Type::kString:
      if (FlagsOf(column) == "indexed stored") return "text";
      return fmt::format("{} {}", column.is_text ? "text" : "string", FlagsOf(column));
    case Type::kIntSet:
      return narrow ? "multi" : "multi64";
    default:
      return std::string(std::ranges::find(kTypeNames, column.type, &TypeName::type)->name);
  }
}

void AppendProperty(std::string_view name, std::string_view value, std::string& out) {
  out += fmt::format(" {}={}", name, QuoteString(value));
}

std::string_view NameOf(Layout layout) {
  return layout == Layout::kColumnar ? "columnar" : "rowwise";
}

void AppendProperties(const Column& column, std::string& out) {
  if (const std::optional<VectorIndex>& index = column.index) {
    const VectorIndex usual;
    AppendProperty("knn_type", "hnsw", out);
    AppendProperty("knn_dims", std::to_string(index->dimension), out);
    AppendProperty("hnsw_similarity", Upper(NameOf(index->metric)), out);
    if (index->m != usual.m) AppendProperty("hnsw_m", std::to_string(index->m), out);
    if (index->ef_construction != usual.ef_construction) {
      AppendProperty("hnsw_ef_construction", std::to_string(index->ef_construction), out);
    }
    if (index->quantization != usual.quantization) {
      AppendProperty("quantization", Upper(NameOf(index->quantization)), out);
    }
  }
  if (column.layout) AppendProperty("engine", NameOf(*column.layout), out);
  for (const auto& [name, value] : column.notes) {
    if (name != kTypeNote && name != kFlagsNote) AppendProperty(name, value, out);
  }
}

}  // namespace

Result<Column> DeclareColumn(const ColumnDeclaration& declaration, Schema& schema) {
  WINNOW_TRY(CheckName("column", declaration.name));
  Result<Column> column = Declare(declaration, schema);
  if (!column) return FailWithin(column.error(), "column '{}'", declaration.name);
  return column;
}

Result<void> ApplyProperties(std::span<const Property> properties, Schema& schema) {
  WINNOW_TRY(CheckDistinct(properties));
  for (const Property& property : properties) {
    if (property.name == "engine") {
      WINNOW_ASSIGN(schema.layout, LayoutOf(property));
    } else if (property.name == "rt_mem_limit") {
      WINNOW_ASSIGN(schema.tail_bytes_max, ByteCount(property));
    } else if (property.name == "access_columnar_attrs") {
      WINNOW_ASSIGN(const std::size_t choice, Choice(property, {"file", "mmap"}));
      schema.access = choice == 0 ? Access::kCached : Access::kMapped;
    } else if (property.name == "type") {
      if (!SameWord(property.value, "rt")) {
        return Fail(ErrorCode::kUnsupported, "type={} is not supported",
                    QuotedExcerpt(property.value));
      }
    } else if (IsTextOption(property.name)) {
      WINNOW_TRY(CheckTextOption(property));
      schema.notes[property.name] = property.value;
    } else {
      WINNOW_TRY(CheckNoted(property));
      schema.notes[property.name] = Lower(property.value);
    }
  }
  return {};
}

std::string CreateStatementOf(const TableDefinition& table) {
  const Schema& schema = table.schema;
  std::string text = fmt::format("CREATE TABLE {} (", QuoteName(table.name));
  for (const Column& column : schema.columns) {
    text += &column == schema.columns.data() ? "\n" : ",\n";
    text += QuoteName(column.name) + ' ' + DeclaredType(column);
    if (&column != &schema.key_column()) {
      if (!column.nullable) text += " not null";
    } else if (schema.key_source == KeySource::kSerial) {
      text += " serial";
    }
    AppendProperties(column, text);
  }
  text += "\n)";
  if (schema.layout != Layout::kRowwise) AppendProperty("engine", NameOf(schema.layout), text);
  if (schema.tail_bytes_max) {
    AppendProperty("rt_mem_limit", std::to_string(*schema.tail_bytes_max), text);
  }
  if (schema.access) {
    AppendProperty("access_columnar_attrs", schema.access == Access::kCached ? "file" : "mmap",
                   text);
  }
  for (const auto& [name, value] : schema.notes) AppendProperty(name, value, text);
  return text;
}

std::string DescribeType(const Column& column) {
  if (column.type == Type::kString) return column.is_text ? "text" : "string";
  if (column.type == Type::kIntSet) return FitsUint32(column) ? "mva" : "mva64";
  if (column.type != Type::kInt || !FitsUint32(column) || IsTimestamp(column)) {
    return DeclaredType(column);
  }
  return column.most == kUint32Max ? "uint" : fmt::format("uint:{}", BitsOf(column));
}

std::string DescribeProperties(const Column& column, const Schema& schema) {
  std::string text(IsField(column) ? FlagsOf(column) : "");
  const auto add = [&](std::string_view word) {
    text.append(text.empty() ? "" : " ").append(word);
  };
  const bool columnar =
      !column.is_text && column.layout.value_or(schema.layout) == Layout::kColumnar;
  const auto fast_fetch = column.notes.find("fast_fetch");
  if (columnar) add("columnar");
  if (column.index) add("knn");
  if (columnar && (fast_fetch == column.notes.end() || fast_fetch->second == "1"))
    add("fast_fetch");
  return text;
}

}  // namespace winnow::sql
