#include "sql/cache_controls.h"

#include "base/text.h"
#include "query/residency.h"
#include "sql/binder.h"

namespace winnow::sql {
namespace {

Result<std::uint64_t> RunCacheControl(const Context& context, const Node& call) {
  WINNOW_TRY(context.handle.identity().Require(Role::kAdmin, fmt::format("{}()", call.name())));
  Binder binder(context);
  if (call.arguments.size() != 1) {
    return binder.FailAt(call, fmt::format("expected {}('table')", call.name()));
  }
  WINNOW_ASSIGN(const std::string name, binder.Text(call.arguments[0]));
  WINNOW_ASSIGN(const TableView table, context.Read(name));
  if (call.IsCall("uncache")) return Uncache(table);
  WINNOW_ASSIGN(const Warmth warmth, Prewarm(table, Warmed::kAll, context.handle.stop()));
  if (warmth.left_out_bytes != 0) {
    context.Warn(fmt::format("the memory budget has no room for {} of table '{}'",
                             ByteSize(warmth.left_out_bytes), table.definition->name));
  }
  return warmth.bytes;
}

}  // namespace

bool IsCacheControl(const Node& node) { return node.IsCall("uncache") || node.IsCall("prewarm"); }

bool CallsCacheControl(const Select& select) {
  return select.from.table.empty() && !select.from.where && !select.explain &&
         std::ranges::any_of(select.items, IsCacheControl, &SelectItem::value);
}

Result<Select> RunCacheControls(const Context& context, Select select, bool only_describing) {
  for (SelectItem& item : select.items) {
    Node& node = item.value;
    if (!IsCacheControl(node)) continue;
    WINNOW_ASSIGN(const std::uint64_t bytes, only_describing ? 0 : RunCacheControl(context, node));
    node.kind = Node::Kind::kLiteral;
    node.value = Value::Int(static_cast<std::int64_t>(bytes));
    node.arguments.clear();
  }
  return select;
}

}  // namespace winnow::sql
