#include "sql/postgres/define/dependents.h"

#include "sql/postgres/define/names.h"

namespace winnow::pg::define {

Result<void> Dependents::Settle(Edit& edit, bool cascades, std::string_view dropped) const {
  if (objects_.empty()) return {};
  std::string lines;
  for (const auto& [object, needed] : objects_) {
    lines += lines.empty() ? "" : "\n";
    lines +=
        cascades ? "drop cascades to " + object : fmt::format("{} depends on {}", object, needed);
  }
  if (!cascades) {
    return Raise({.state = "2BP01",
                  .detail = lines,
                  .hint = "Use DROP ... CASCADE to drop the dependent objects too."},
                 dropped.empty()
                     ? "cannot drop desired object(s) because other objects depend on them"
                     : fmt::format("cannot drop {} because other objects depend on it", dropped));
  }
  edit.Notice(objects_.size() == 1
                  ? Raise("00000", "{}", lines)
                  : Raise({.state = "00000", .detail = lines},
                          fmt::format("drop cascades to {} other objects", objects_.size())));
  return {};
}

std::string DescribeTable(const Edit& edit, const Definition& table) {
  return "table " + VisibleName(edit.context(), table.schema, table.name);
}

std::string DescribeColumn(const Edit& edit, const Definition& table, std::size_t column) {
  return fmt::format("column {} of {}", table.columns[column].name, DescribeTable(edit, table));
}

std::string DescribeIndex(const Edit& edit, const Definition& table, const IndexDefinition& index) {
  return "index " + VisibleName(edit.context(), table.schema, index.name);
}

std::string DescribeConstraint(const Edit& edit, const Definition& table, std::string_view name) {
  return fmt::format("constraint {} on {}", name, DescribeTable(edit, table));
}

}  // namespace winnow::pg::define
