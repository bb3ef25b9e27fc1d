#include "sql/postgres/define/index_methods.h"

#include <algorithm>
#include <string>
#include <vector>

#include "sql/postgres/define/storage_options.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::define {
namespace {

constexpr std::size_t kIndexKeysMax = 32;

bool IsForVectors(IndexMethod method) {
  return method == IndexMethod::kHnsw || method == IndexMethod::kIvfflat;
}

bool IsDense(SqlType type) { return type.Is(TypeId::kVector) || type.Is(TypeId::kHalfvec); }

// The operator classes of a method that take a type. The first is the default, or is empty.
using OperatorClasses = std::vector<std::string>;

OperatorClasses VectorClassesOf(IndexMethod method, SqlType type) {
  const bool is_hnsw = method == IndexMethod::kHnsw;
  OperatorClasses classes = {!is_hnsw && type.Is(TypeId::kVector) ? "vector_l2_ops" : ""};
  const auto add = [&](std::string_view metric) {
    classes.push_back(fmt::format("{}_{}_ops", InfoOf(type.id).name, metric));
  };
  if (type.Is(TypeId::kBit)) {
    add("hamming");
    if (is_hnsw) add("jaccard");
  } else if (IsDense(type) || (is_hnsw && type.Is(TypeId::kSparsevec))) {
    for (const char* metric : {"l2", "ip", "cosine"}) add(metric);
    if (is_hnsw) add("l1");
  }
  return classes;
}

OperatorClasses ClassesOf(IndexMethod method, SqlType type) {
  if (IsForVectors(method)) return VectorClassesOf(method, type);
  if (method == IndexMethod::kGin || method == IndexMethod::kGist) {
    if (type.Is(TypeId::kTsvector)) return {"tsvector_ops"};
    if (method == IndexMethod::kGist) return {""};
    if (type.Is(TypeId::kJsonb)) return {"jsonb_ops", "jsonb_path_ops"};
    return {type.is_array ? "array_ops" : ""};
  }
  if (!IsOrdered(type) || (method != IndexMethod::kBtree && InfoOf(type.id).is_of_extension)) {
    return {""};
  }
  if (type.is_array) return {"array_ops"};
  const char* ending = method == IndexMethod::kBrin ? "minmax_ops" : "ops";
  if (type.Is(TypeId::kText) || type.Is(TypeId::kVarchar)) {
    return {fmt::format("text_{}", ending), "varchar_ops", "text_pattern_ops",
            "varchar_pattern_ops"};
  }
  if (type.Is(TypeId::kBpchar)) return {fmt::format("bpchar_{}", ending), "bpchar_pattern_ops"};
  return {fmt::format("{}_{}", InfoOf(type.id).name, ending)};
}

Result<void> CheckOperatorClass(IndexMethod method, IndexKey& key) {
  const OperatorClasses classes = ClassesOf(method, key.type);
  const std::string type_name = NameOf(key.type.unmodified());
  if (key.operator_class == classes[0]) key.operator_class.clear();
  if (key.operator_class.empty()) {
    if (!classes[0].empty()) return {};
    return Raise({.state = "42704", .hint = "Name an operator class for the index."},
                 fmt::format("data type {} has no default operator class for access method \"{}\"",
                             type_name, NameOf(method)));
  }
  if (std::ranges::count(classes, key.operator_class) != 0) return {};
  for (const TypeInfo& other : AllTypes()) {
    if (std::ranges::count(ClassesOf(method, {other.id}), key.operator_class) == 0) continue;
    return Raise("42804", "operator class \"{}\" does not accept data type {}", key.operator_class,
                 type_name);
  }
  return Raise("42704", R"(operator class "{}" does not exist for access method "{}")",
               key.operator_class, NameOf(method));
}

Result<void> CheckShapeOfIndex(const IndexDefinition& index) {
  const auto lacks = [&](std::string_view feature) {
    return Raise("0A000", "access method \"{}\" does not support {}", NameOf(index.method),
                 feature);
  };
  if (index.keys.size() + index.included.size() > kIndexKeysMax) {
    return Raise("54011", "cannot use more than {} columns in an index", kIndexKeysMax);
  }
  if (index.method == IndexMethod::kBtree) return {};
  if (index.is_unique) return lacks("unique indexes");
  if (!index.included.empty() && index.method != IndexMethod::kGist) {
    return lacks("included columns");
  }
  if (index.keys.size() > 1 && (IsForVectors(index.method) || index.method == IndexMethod::kHash)) {
    return lacks("multicolumn indexes");
  }
  for (const IndexKey& key : index.keys) {
    if (key.is_descending) return lacks("ASC/DESC options");
    if (key.nulls_first) return lacks("NULLS FIRST/LAST options");
  }
  return {};
}

Result<void> CheckVectorLimits(const IndexDefinition& index) {
  constexpr std::uint32_t kUsualM = 16;
  constexpr std::uint32_t kUsualEfConstruction = 64;
  const SqlType type = index.keys[0].type;
  if (!type.Is(TypeId::kSparsevec)) {
    if (type.modifier < 0) return Raise("22023", "column does not have dimensions");
    const std::int32_t most = type.Is(TypeId::kVector)    ? 2000
                              : type.Is(TypeId::kHalfvec) ? 4000
                                                          : 64000;
    if (type.modifier > most) {
      return Raise("54000", "column cannot have more than {} dimensions for {} index", most,
                   NameOf(index.method));
    }
  }
  if (IntegerOption(index.options, "ef_construction").value_or(kUsualEfConstruction) <
      2 * IntegerOption(index.options, "m").value_or(kUsualM)) {
    return Raise("22023", "ef_construction must be greater than or equal to 2 * m");
  }
  return {};
}

}  // namespace

Result<IndexMethod> MethodNamed(std::string_view name) {
  for (std::uint8_t i = 0; i <= static_cast<std::uint8_t>(IndexMethod::kIvfflat); ++i) {
    if (const auto method = static_cast<IndexMethod>(i); NameOf(method) == name) return method;
  }
  if (name == "spgist") return Unsupported("an SP-GiST index");
  return Raise("42704", "access method \"{}\" does not exist", name);
}

Result<void> CheckIndex(IndexDefinition& index) {
  WINNOW_TRY(CheckShapeOfIndex(index));
  for (IndexKey& key : index.keys) WINNOW_TRY(CheckOperatorClass(index.method, key));
  return IsForVectors(index.method) ? CheckVectorLimits(index) : Result<void>();
}

std::optional<Metric> GraphMetricOf(const IndexDefinition& index) {
  const IndexKey& key = index.keys[0];
  if (!IsForVectors(index.method) || !IsDense(key.type)) return std::nullopt;
  if (key.operator_class.empty() || key.operator_class.ends_with("_l2_ops")) return Metric::kL2;
  if (key.operator_class.ends_with("_ip_ops")) return Metric::kInnerProduct;
  if (key.operator_class.ends_with("_cosine_ops")) return Metric::kCosine;
  return std::nullopt;
}

}  // namespace winnow::pg::define
