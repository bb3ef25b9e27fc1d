// Functions of relations' sizes, and of what of them is in memory.
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "query/residency.h"
#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/catalog/routines.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::catalog {
namespace {

Value SizeValue(std::uint64_t size) { return Value::Int(static_cast<std::int64_t>(size)); }

template <bool kCountsItself, bool kCountsIndexes>
Result<Value> BytesOfRelation(const Invocation& call) {
  WINNOW_ASSIGN(const NamedRelation* relation, RelationArgument(call));
  if (relation == nullptr) return Value();
  const RelationSize size = SizeOf(ContextOf(call), *relation);
  return SizeValue((kCountsItself ? size.bytes : 0) + (kCountsIndexes ? size.index_bytes : 0));
}

Result<Value> BytesOfDatabase(const Invocation& call) {
  const Context& context = ContextOf(call);
  std::uint64_t bytes = 0;
  for (const Table& table : context.Tables()) {
    const TableStatus status = context.store().Status(table->name).value_or(TableStatus{});
    bytes += status.disk_bytes + status.tail_bytes;
  }
  return SizeValue(bytes);
}

// In the first unit that brings it under 10,240, rounded half away from zero.
Result<Value> SizeForPeople(const Invocation& call) {
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB", "PB"};
  constexpr std::int64_t kLimit = 10'240;
  const std::int64_t bytes = call.integer(0);
  if (bytes > -kLimit && bytes < kLimit) return Value::String(fmt::format("{} bytes", bytes));
  std::int64_t halves = bytes / 512;
  std::size_t unit = 0;
  for (; unit + 1 < kUnits.size() && std::abs(halves) >= 2 * kLimit - 1; ++unit) halves /= 1024;
  return Value::String(fmt::format("{} {}", (halves + (halves < 0 ? -1 : 1)) / 2, kUnits[unit]));
}

struct CacheTarget {
  TableView view;
  Warmed part = Warmed::kAll;
};

Result<CacheTarget> CacheTargetOf(const Invocation& call) {
  Context& context = ContextOf(call);
  WINNOW_TRY(context.identity().Require(Role::kAdmin, "filling or emptying the cache"));
  const Oid oid = OidArgument(call, 0);
  WINNOW_ASSIGN(const std::optional<NamedRelation> relation, FindRelation(context, oid));
  if (!relation || relation->kind == NamedRelation::Kind::kSequence) {
    return Raise("42809", "relation with OID {} is not a stored table or index", oid);
  }
  WINNOW_ASSIGN(std::vector<TableView> views, context.Read({&relation->table->stored_name(), 1}));
  const bool is_index = relation->kind == NamedRelation::Kind::kIndex;
  return CacheTarget{std::move(views[0]), is_index ? Warmed::kIndex : Warmed::kAll};
}

// Gives blocks, as PostgreSQL does.
Result<Value> PrewarmRelation(const Invocation& call) {
  const std::string_view mode = call.size() > 1 ? call.bytes(1) : "buffer";
  if (mode != "buffer" && mode != "read" && mode != "prefetch") {
    return Raise(
        {.state = "22023", .hint = R"(Valid prewarm types are "prefetch", "read", and "buffer".)"},
        "invalid prewarm type");
  }
  WINNOW_ASSIGN(const CacheTarget target, CacheTargetOf(call));
  const StopSignal never;
  WINNOW_ASSIGN(const Warmth warmth,
                Prewarm(target.view, target.part, call.stop == nullptr ? never : *call.stop));
  if (warmth.left_out_bytes != 0) {
    ContextOf(call).Notify("WARNING",
                           Raise("01000", "the memory budget has no room for {} of table \"{}\"",
                                 ByteSize(warmth.left_out_bytes), target.view.definition->name)
                               .value());
  }
  return SizeValue((warmth.bytes + kBlockBytes - 1) / kBlockBytes);
}

Result<Value> UncacheRelation(const Invocation& call) {
  WINNOW_ASSIGN(const CacheTarget target, CacheTargetOf(call));
  return SizeValue(Uncache(target.view));
}

constexpr std::array kStorageRoutines = {
    Routine{"pg_relation_size", "regclass -> int8", BytesOfRelation<true, false>}.Volatile(),
    Routine{"pg_table_size", "regclass -> int8", BytesOfRelation<true, false>}.Volatile(),
    Routine{"pg_indexes_size", "regclass -> int8", BytesOfRelation<false, true>}.Volatile(),
    Routine{"pg_total_relation_size", "regclass -> int8", BytesOfRelation<true, true>}.Volatile(),
    Routine{"pg_database_size", "name -> int8", BytesOfDatabase}.Volatile(),
    Routine{"pg_database_size", "oid -> int8", BytesOfDatabase}.Volatile(),
    Routine{"pg_size_pretty", "int8 -> text", SizeForPeople}.Stable(),
    Routine{"pg_prewarm", "regclass -> int8", PrewarmRelation}.Volatile(),
    Routine{"pg_prewarm", "regclass text -> int8", PrewarmRelation}.Volatile(),
    Routine{"uncache", "regclass -> int8", UncacheRelation}.Volatile(),
};

}  // namespace

std::span<const Routine> StorageRoutines() { return kStorageRoutines; }

}  // namespace winnow::pg::catalog
