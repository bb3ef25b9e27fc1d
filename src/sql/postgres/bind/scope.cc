#include "sql/postgres/bind/scope.h"

#include <algorithm>
#include <array>

#include "sql/postgres/tables/definition.h"

namespace winnow::pg::binding {
namespace {

constexpr std::array<std::string_view, 6> kSystemColumns = {"ctid", "tableoid", "xmin",
                                                            "xmax", "cmin",     "cmax"};

std::span<const Range> VisibleRanges(const Scope& scope) {
  return std::span(scope.ranges).subspan(scope.first_visible);
}

// `schema` may be empty.
const Range* FindRange(const Scope& innermost, std::string_view schema, std::string_view name) {
  for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
    for (const Range& range : VisibleRanges(*scope)) {
      if (range.name == name && (schema.empty() || range.schema == schema)) return &range;
    }
  }
  return nullptr;
}

Result<const Range*> QualifyingRange(const Scope& innermost, const Node& node) {
  const std::string& name = node.qualifiers.back();
  const std::string_view schema =
      node.qualifiers.size() > 1 ? node.qualifiers[node.qualifiers.size() - 2] : std::string_view();
  if (const Range* range = FindRange(innermost, schema, name)) return range;
  for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
    for (const Range& range : scope->ranges) {
      if (range.name == name || (range.table != nullptr && range.table->name == name)) {
        return RaiseAt(node.position, "42P01",
                       "invalid reference to FROM-clause entry for table \"{}\"", name);
      }
    }
  }
  return RaiseAt(node.position, "42P01", "missing FROM-clause entry for table \"{}\"", name);
}

// Sets `found` if the range has the column, which is ambiguous if it was set already.
Result<void> SearchRange(const Range& range, const Node& column, std::optional<NamedSlot>& found) {
  for (const NamedSlot& candidate : range.columns) {
    if (candidate.name != column.text) continue;
    if (found) {
      return RaiseAt(column.position, "42702", "column reference \"{}\" is ambiguous", column.text);
    }
    found = candidate;
  }
  return {};
}

Failure NoSuchColumn(const Scope& scope, const Node& column) {
  if (!scope.ranges.empty() &&
      std::ranges::find(kSystemColumns, column.text) != kSystemColumns.end()) {
    return Locate(column.position, Unsupported(fmt::format("system column \"{}\"", column.text)));
  }
  if (column.qualifiers.empty()) {
    return RaiseAt(column.position, "42703", "column \"{}\" does not exist", column.text);
  }
  return RaiseAt(column.position, "42703", "column {}.{} does not exist", column.qualifiers.back(),
                 column.text);
}

}  // namespace

Failure RecordAsValue(std::uint32_t position) {
  return Locate(position, Unsupported("a whole row as a value"));
}

Scope Scope::Within(Scope& around) {
  Scope scope(around.binder);
  scope.outer = &around;
  scope.common_tables = around.common_tables;
  return scope;
}

Result<void> Scope::AddRange(Range range, std::span<const std::string> aliases) {
  WINNOW_TRY(binder.CountTerms(range.columns.size()));
  if (aliases.size() > range.columns.size()) {
    return Raise("42P10", "table \"{}\" has {} columns available but {} columns specified",
                 range.name, range.columns.size(), aliases.size());
  }
  for (std::size_t i = 0; i < aliases.size(); ++i) range.columns[i].name = aliases[i];
  for (const Range& other : ranges) {
    const bool differ_by_schema =
        !range.schema.empty() && !other.schema.empty() && range.schema != other.schema;
    if (!range.name.empty() && other.name == range.name && !differ_by_schema) {
      return Raise("42712", "table name \"{}\" specified more than once", range.name);
    }
  }
  ranges.push_back(std::move(range));
  return {};
}

Result<NamedSlot> Scope::FindColumn(const Node& column) const {
  if (forbids_columns) {
    return RaiseAt(column.position, "0A000", "cannot use column reference in DEFAULT expression");
  }
  std::optional<NamedSlot> found;
  if (!column.qualifiers.empty()) {
    WINNOW_ASSIGN(const Range* range, QualifyingRange(*this, column));
    WINNOW_TRY(SearchRange(*range, column, found));
    if (found) return *found;
    return NoSuchColumn(*this, column);
  }
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    for (const Range& range : VisibleRanges(*scope)) {
      if (range.shows_columns) WINNOW_TRY(SearchRange(range, column, found));
    }
    if (found) return *found;
  }
  const Range* whole = FindRange(*this, {}, column.text);
  if (whole == nullptr) return NoSuchColumn(*this, column);
  if (whole->is_scalar) return whole->columns[0];
  return RecordAsValue(column.position);
}

bool Scope::HasColumn(std::string_view name) const {
  return std::ranges::any_of(ranges, [&](const Range& range) {
    return range.shows_columns &&
           std::ranges::find(range.columns, name, &NamedSlot::name) != range.columns.end();
  });
}

Result<std::vector<NamedSlot>> Scope::ExpandStar(const Node& star) const {
  if (!star.qualifiers.empty()) {
    WINNOW_ASSIGN(const Range* range, QualifyingRange(*this, star));
    return range->columns;
  }
  if (ranges.empty()) {
    return RaiseAt(star.position, "42601", "SELECT * with no tables specified is not valid");
  }
  return ShownColumns(first_visible, ranges.size());
}

std::vector<NamedSlot> Scope::ShownColumns(std::size_t begin, std::size_t end) const {
  std::vector<NamedSlot> shown;
  for (const Range& range : std::span(ranges).subspan(begin, end - begin)) {
    if (range.shows_columns) shown.insert(shown.end(), range.columns.begin(), range.columns.end());
  }
  return shown;
}

Range RangeOfTable(const Definition& table, std::string_view alias, Slot first) {
  Range range = {.name = alias, .table = &table};
  if (alias.empty()) {
    range.name = table.name;
    range.schema = table.schema;
  }
  range.columns.reserve(table.columns.size());
  for (const ColumnDefinition& column : table.columns) {
    range.columns.push_back({column.name, first++});
  }
  return range;
}

}  // namespace winnow::pg::binding
