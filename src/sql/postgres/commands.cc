#include "sql/postgres/commands.h"

#include "sql/postgres/state/known_settings.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

// There are no roles to remember it for.
Result<std::string> SetForRole(const SetStatement& set) {
  const KnownSetting* known = FindSetting(set.name);
  if (known == nullptr || !known->is_inert) return Unsupported("ALTER ROLE ... SET " + set.name);
  for (const std::string& value : set.values) WINNOW_TRY(Normalize(*known, value));
  return "ALTER ROLE";
}

}  // namespace

std::optional<Result<std::string>> Commands::Perform(const Parsed& parsed) {
  const Statement& statement = *parsed.statement;
  if (const auto* control = statement.As<TransactionStatement>()) return block_.Perform(*control);
  if (const auto* set = statement.As<SetStatement>()) return Set(*set);
  if (const auto* reset = statement.As<ResetStatement>()) return Reset(*reset);
  if (const auto* prepare = statement.As<PrepareStatement>()) return Prepare(*prepare, parsed);
  if (const auto* deallocate = statement.As<DeallocateStatement>()) return Deallocate(*deallocate);
  if (const auto* close = statement.As<CloseCursor>()) return Close(*close);
  if (const auto* discard = statement.As<DiscardStatement>()) return Discard(*discard);
  // There is no LISTEN to undo.
  if (statement.As<UnlistenStatement>() != nullptr) return Result<std::string>("UNLISTEN");
  return std::nullopt;
}

Result<std::string> Commands::Set(const SetStatement& set) {
  if (set.is_for_role) return SetForRole(set);
  if (set.is_local) block_.WantBlock("SET LOCAL");
  const bool is_path = set.name == "search_path";
  if (set.values.size() > 1 && !is_path && set.name != "datestyle") {
    return Raise("22023", "SET {} takes only one argument", set.name);
  }
  std::optional<std::string> value;
  for (const std::string& item : set.values) {
    value = (value ? *value + ", " : "") + (is_path ? QuoteIdentifier(item) : item);
  }
  WINNOW_TRY(state_.Set(set.name, value, set.is_local));
  return "SET";
}

Result<std::string> Commands::Reset(const ResetStatement& reset) {
  WINNOW_TRY(reset.name.empty() ? state_.ResetAll() : state_.Set(reset.name, std::nullopt, false));
  return "RESET";
}

Result<std::unique_ptr<Job>> Commands::Show(const ShowStatement& show) const {
  std::vector<Row> rows;
  if (show.name.empty()) {
    for (SettingRow& row : state_.Settings()) {
      rows.push_back({Value::String(std::move(row.name)), Value::String(std::move(row.value)), {}});
    }
  } else {
    WINNOW_ASSIGN(std::string value, state_.Setting(show.name));
    rows.push_back({Value::String(std::move(value))});
  }
  return ListTexts(std::move(rows));
}

Result<std::string> Commands::Prepare(const PrepareStatement& prepare, const Parsed& parsed) {
  std::vector<SqlType> types(prepare.types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    WINNOW_ASSIGN(const SqlType type, ResolveType(prepare.types[i]));
    types[i] = type.unmodified();
  }
  auto inner = std::make_shared<const Parsed>(Parsed{prepare.statement, parsed.memory});
  WINNOW_ASSIGN(auto prepared, objects_.Prepare(std::move(inner), std::move(types)));
  WINNOW_TRY(objects_.Keep(prepare.name, std::move(prepared)));
  return "PREPARE";
}

Result<std::string> Commands::Deallocate(const DeallocateStatement& deallocate) {
  if (deallocate.name.empty()) {
    objects_.CloseStatements();
    return "DEALLOCATE ALL";
  }
  WINNOW_TRY(objects_.FindStatement(deallocate.name));
  objects_.CloseStatement(deallocate.name);
  return "DEALLOCATE";
}

Result<std::string> Commands::Close(const CloseCursor& close) {
  if (close.name.empty()) {
    objects_.ClosePortals();
    return "CLOSE CURSOR ALL";
  }
  WINNOW_TRY(objects_.FindPortal(close.name, "cursor"));
  objects_.ClosePortal(close.name);
  return "CLOSE CURSOR";
}

Result<std::string> Commands::Discard(const DiscardStatement& discard) {
  // A plan is renewed whenever it must be, and there are no temporary tables.
  if (discard.kind == DiscardStatement::Kind::kPlans) return "DISCARD PLANS";
  if (discard.kind == DiscardStatement::Kind::kTemporary) return "DISCARD TEMP";
  const bool is_all = discard.kind == DiscardStatement::Kind::kAll;
  if (is_all && block_.is_in_block()) {
    return Raise("25001", "DISCARD ALL cannot run inside a transaction block");
  }
  state_.current_values().clear();
  if (!is_all) return "DISCARD SEQUENCES";
  objects_.ClosePortals();
  objects_.CloseStatements();
  WINNOW_TRY(state_.ResetAll());
  return "DISCARD ALL";
}

}  // namespace winnow::pg
