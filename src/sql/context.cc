#include "sql/context.h"

#include "expr/format.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr std::size_t kWarningsMax = 64;

bool IsHiddenTable(const Table& table) { return pg::IsHidden(table); }
bool IsHiddenTable(const TableView& table) { return pg::IsHidden(table.definition); }

// Nearly always the name is spelled as it is stored, and then the tables need not be listed.
template <class Open>
auto OpenInAnyCase(const Context& context, std::string_view name, const Open& open) {
  auto opened = open(name);
  if (opened && IsHiddenTable(*opened)) {
    opened = Fail(ErrorCode::kNotFound, "there is no table {}", QuotedExcerpt(name));
  }
  if (opened || opened.error().code != ErrorCode::kNotFound) return opened;
  const Result<std::string> stored = context.TableName(name);
  return stored ? open(*stored) : Fail(stored.error());
}

}  // namespace

void Context::Warn(std::string message) const {
  std::vector<std::string>& warnings = session.warnings;
  if (warnings.size() < kWarningsMax && std::ranges::find(warnings, message) == warnings.end()) {
    warnings.push_back(std::move(message));
  }
}

std::vector<Table> Context::Tables() const {
  std::vector<Table> tables = transaction != nullptr ? transaction->Tables() : store().Tables();
  std::erase_if(tables, pg::IsHidden);
  return tables;
}

Table Context::FindTable(std::string_view name) const {
  Table found;
  for (Table& table : Tables()) {
    if (table->name == name || (!found && SameWord(table->name, name))) found = std::move(table);
  }
  return found;
}

Result<std::string> Context::TableName(std::string_view name) const {
  if (const Table table = FindTable(name)) return table->name;
  return Fail(ErrorCode::kNotFound, "there is no table {}", QuotedExcerpt(name));
}

Result<TableView> Context::Read(std::string_view name) const {
  Result<TableView> table = OpenInAnyCase(*this, name, [&](std::string_view stored) {
    return transaction != nullptr ? transaction->Read(stored) : store().Read(stored);
  });
  if (table) table->look_ahead = session.variables.look_ahead;
  return table;
}

Result<Table> Context::OpenForWriting(std::string_view name) const {
  return OpenInAnyCase(
      *this, name, [&](std::string_view stored) { return transaction->OpenForWriting(stored); });
}

}  // namespace winnow::sql
