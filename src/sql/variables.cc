#include "sql/variables.h"

#include <cmath>

#include "expr/format.h"
#include "expr/parse.h"
#include "sql/words.h"
#include "store/store.h"

namespace winnow::sql {
namespace {

constexpr std::int64_t kSecondsMax = std::int64_t{365} * 24 * 60 * 60;

Failure Unsupported(const Value& value, std::string_view why) {
  return Fail(ErrorCode::kUnsupported, "{} is not supported: {}", QuotedExcerpt(ToText(value)),
              why);
}

Result<bool> AsSwitch(const Value& value) {
  const std::string text = ToText(value);
  if (IsOneOf(text, {"1", "on", "true"})) return true;
  if (IsOneOf(text, {"0", "off", "false"})) return false;
  return Fail(ErrorCode::kInvalidInput, "{} is neither ON nor OFF", QuotedExcerpt(text));
}

Result<double> AsAmount(const Value& value) {
  WINNOW_ASSIGN(const double amount, ParseDouble(ToText(value)));
  if (amount < 0) return Fail(ErrorCode::kInvalidInput, "it cannot be negative");
  return amount;
}

Result<std::uint32_t> AsConcurrency(const Value& value) {
  const Result<std::int64_t> reads = ParseInteger(ToText(value));
  if (reads && *reads >= 0 && *reads <= kConcurrencyMax) return static_cast<std::uint32_t>(*reads);
  return Fail(ErrorCode::kInvalidInput, "{} is not a whole number from 0 to {}",
              QuotedExcerpt(ToText(value)), kConcurrencyMax);
}

Result<Isolation> AsIsolation(const Value& value) {
  const std::string text = ToText(value);
  if (IsOneOf(text, {"read-committed", "read-uncommitted"})) return Isolation::kReadCommitted;
  if (SameWord(text, "repeatable-read")) return Isolation::kRepeatableRead;
  return Unsupported(value, "the levels are READ-COMMITTED and REPEATABLE-READ");
}

Result<Collation> AsCollation(const Value& value) {
  const std::string name = Lower(ToText(value));
  if (name == "binary" || name.ends_with("_bin") || name == "libc_cs") return Collation::kBinary;
  if (name == "libc_ci" || (name.starts_with("utf8") && name.ends_with("_ci"))) {
    return Collation::kIgnoreCase;
  }
  return Unsupported(value, "the collations are utf8mb4_general_ci and utf8mb4_bin");
}

// These ask for strictness, which is always on, or concern what does not exist here.
Result<void> CheckModes(const Value& value) {
  const std::string modes = ToText(value);
  for (std::size_t at = 0; at < modes.size();) {
    const std::string_view mode = std::string_view(modes).substr(at, modes.find(',', at) - at);
    if (!IsOneOf(mode, {"", "strict_trans_tables", "strict_all_tables", "traditional",
                        "only_full_group_by", "no_zero_date", "no_zero_in_date", "ignore_space",
                        "no_engine_substitution", "no_auto_create_user"})) {
      return Fail(ErrorCode::kUnsupported, "the mode {} is not supported", QuotedExcerpt(mode));
    }
    at += mode.size() + 1;
  }
  return {};
}

// For a variable that keeps its one value: whether asking for another changes no answer.
Result<void> CheckHarmless(std::string_view name, const std::optional<Value>& wanted) {
  const Value value = wanted.value_or(Value());
  const std::string text = ToText(value);
  if (name == "sql_mode") return CheckModes(value);
  if (IsOneOf(name,
              {"character_set_client", "character_set_connection", "character_set_results"})) {
    if (value.is_null() || IsOneOf(text, {"utf8", "utf8mb3", "utf8mb4", "ascii", "binary"}))
      return {};
    return Unsupported(value, "all text is utf8mb4");
  }
  if (name == "time_zone") {
    if (!wanted || IsOneOf(text, {"+00:00", "+0:00", "-00:00", "utc", "gmt", "system"})) return {};
    return Unsupported(value, "all times are in UTC");
  }
  if (name == "auto_increment_increment") {
    return !wanted || text == "1" ? Result<void>() : Unsupported(value, "it is always 1");
  }
  if (IsOneOf(name, {"sql_auto_is_null", "sql_safe_updates", "profiling"})) {
    WINNOW_ASSIGN(const bool on, wanted ? AsSwitch(value) : false);
    return on ? Unsupported(value, "it is always off") : Result<void>();
  }
  if (IsOneOf(name, {"wait_timeout", "interactive_timeout", "net_read_timeout", "net_write_timeout",
                     "session_track_schema", "session_track_system_variables",
                     "session_track_state_change", "session_track_transaction_info",
                     "foreign_key_checks", "unique_checks", "sql_notes", "sql_log_bin",
                     "sql_quote_show_create", "sql_big_selects", "query_cache_type"})) {
    return {};
  }
  return Fail(ErrorCode::kUnsupported, "there is no such variable that can be set");
}

Result<void> Assign(Variables& variables, std::string_view name,
                    const std::optional<Value>& value) {
  const Variables defaults;
  if (name == "autocommit") {
    WINNOW_ASSIGN(variables.autocommit, value ? AsSwitch(*value) : defaults.autocommit);
  } else if (name == "transaction_isolation" || name == "tx_isolation") {
    WINNOW_ASSIGN(variables.mode.isolation, value ? AsIsolation(*value) : defaults.mode.isolation);
  } else if (name == "transaction_read_only" || name == "tx_read_only") {
    WINNOW_ASSIGN(variables.mode.read_only, value ? AsSwitch(*value) : defaults.mode.read_only);
  } else if (name == "collation_connection") {
    WINNOW_ASSIGN(variables.collation, value ? AsCollation(*value) : defaults.collation);
  } else if (name == "sql_select_limit") {
    WINNOW_ASSIGN(const double rows, value ? AsAmount(*value) : 0.0);
    variables.select_limit = static_cast<std::uint64_t>(std::min(rows, 0x1p62));
    if (!value) variables.select_limit.reset();
  } else if (name == "max_execution_time" || name == "max_statement_time") {
    WINNOW_ASSIGN(const double amount, value ? AsAmount(*value) : 0.0);
    const double ms = std::ceil(name == "max_statement_time" ? amount * 1000 : amount);
    variables.select_ms_max = static_cast<std::uint64_t>(std::min(ms, 1000.0 * kSecondsMax));
  } else if (name == "effective_io_concurrency") {
    WINNOW_ASSIGN(variables.look_ahead.concurrency,
                  value ? AsConcurrency(*value) : defaults.look_ahead.concurrency);
  } else {
    return CheckHarmless(name, value);
  }
  return {};
}

}  // namespace

std::vector<NamedValue> ListVariables(const Variables& variables, const SqlOptions& options,
                                      const Store& store) {
  const auto text = [](std::string_view value) { return Value::String(std::string(value)); };
  const auto number = [](auto value) { return Value::Int(static_cast<std::int64_t>(value)); };
  const bool repeatable = variables.mode.isolation == Isolation::kRepeatableRead;
  const Value isolation = text(repeatable ? "REPEATABLE-READ" : "READ-COMMITTED");
  const Value read_only = Value::Bool(variables.mode.read_only);
  const Value utf8 = text("utf8mb4");
  const Value ignoring_case = text("utf8mb4_general_ci");
  const Value never = number(kSecondsMax);  // The most that MySQL can say.
  const StoreOptions& stored = store.options();
  return {
      {"access_columnar_attrs", text(stored.access == Access::kCached ? "file" : "mmap")},
      {"auto_increment_increment", number(1)},
      {"autocommit", Value::Bool(variables.autocommit)},
      {"character_set_client", utf8},
      {"character_set_connection", utf8},
      {"character_set_database", utf8},
      {"character_set_results", utf8},
      {"character_set_server", utf8},
      {"collation_connection",
       variables.collation == Collation::kBinary ? text("utf8mb4_bin") : ignoring_case},
      {"collation_database", ignoring_case},
      {"collation_server", ignoring_case},
      {"durability", text(stored.durability == Durability::kSync ? "sync" : "second")},
      {"effective_io_concurrency", number(variables.look_ahead.concurrency)},
      {"init_connect", text("")},
      {"interactive_timeout", never},
      {"license", text("")},
      {"lock_wait_timeout",
       number(std::chrono::ceil<std::chrono::seconds>(stored.lock_wait_max).count())},
      {"lower_case_table_names", number(1)},
      {"max_allowed_packet", number(options.request_bytes_max)},
      {"max_execution_time", number(variables.select_ms_max)},
      {"max_statement_time", Value::Double(static_cast<double>(variables.select_ms_max) / 1000)},
      {"memory_limit", number(store.runtime().memory.limit())},
      {"net_write_timeout", never},
      {"performance_schema", Value::Bool(false)},
      {"query_cache_size", number(0)},
      {"query_cache_type", text("OFF")},
      {"read_only", Value::Bool(stored.read_only)},
      {"sql_auto_is_null", Value::Bool(false)},
      {"sql_mode", text("ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES")},
      {"sql_safe_updates", Value::Bool(false)},
      {"sql_select_limit", number(variables.select_limit.value_or(kDefaultLimit))},
      {"system_time_zone", text("UTC")},
      {"time_zone", text("+00:00")},
      {"transaction_isolation", isolation},
      {"transaction_read_only", read_only},
      {"tx_isolation", isolation},
      {"tx_read_only", read_only},
      {"version", text(options.version)},
      {"version_comment", text("winnow")},
      {"wait_timeout", never},
  };
}

Result<void> SetVariable(Variables& variables, std::string_view name,
                         const std::optional<Value>& value) {
  const Result<void> assigned = Assign(variables, name, value);
  if (!assigned) return FailWithin(assigned.error(), "SET {}", Excerpt(name));
  return {};
}

}  // namespace winnow::sql
