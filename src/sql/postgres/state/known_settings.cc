#include "sql/postgres/state/known_settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/ascii.h"
#include "expr/parse.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

using Is = KnownSetting::Kind;

constexpr KnownSetting Among(std::string_view name, std::string_view initial,
                             std::string_view choices, Is kind = Is::kChoice) {
  return {.name = name, .initial = initial, .kind = kind, .choices = choices};
}

constexpr KnownSetting Reported(KnownSetting setting) {
  setting.is_reported = true;
  return setting;
}

constexpr KnownSetting Inert(KnownSetting setting) {
  setting.is_inert = true;
  return setting;
}

constexpr std::string_view kLevels = "read committed|repeatable read|read uncommitted|serializable";
constexpr std::string_view kOn = "true|yes|1";

constexpr auto kKnown = std::to_array<KnownSetting>({
    Reported({"application_name", ""}),
    Reported(Among("client_encoding", "UTF8", "utf8|utf-8|'utf-8'|unicode|sql_ascii", Is::kFixed)),
    Reported(Among("DateStyle", "ISO, MDY", "iso|iso,mdy|mdy", Is::kFixed)),
    Reported({"default_transaction_read_only", "off", Is::kBool}),
    Reported({"in_hot_standby", "off", Is::kReadOnly}),
    Reported({"integer_datetimes", "on", Is::kReadOnly}),
    Reported(Among("IntervalStyle", "postgres", "", Is::kFixed)),
    Reported({"is_superuser", "on", Is::kReadOnly}),
    Reported({"server_encoding", "UTF8", Is::kReadOnly}),
    Reported({"server_version", "17.0", Is::kReadOnly}),
    Reported(Among("standard_conforming_strings", "on", kOn, Is::kFixed)),
    Reported({"TimeZone", "UTC"}),

    Among("bytea_output", "hex", "", Is::kFixed),
    Among("client_min_messages", "notice",
          "debug5|debug4|debug3|debug2|debug1|debug|log|info|notice|warning|error"),
    {"default_text_search_config", "pg_catalog.english"},
    Among("default_transaction_isolation", "read committed", kLevels),
    {"effective_io_concurrency", "32", Is::kInteger, 0, 1000},
    {"enable_indexscan", "on", Is::kBool},
    Among("extra_float_digits", "1", "2|3", Is::kFixed),
    {"hnsw.ef_search", "40", Is::kInteger, 1, 1000},
    Among("hnsw.iterative_scan", "off", "off|relaxed_order|strict_order"),
    Among("idle_in_transaction_session_timeout", "0", "", Is::kFixed),
    Among("idle_session_timeout", "0", "", Is::kFixed),
    Among("ivfflat.iterative_scan", "off", "off|relaxed_order"),
    {"ivfflat.probes", "1", Is::kInteger, 1, 32768},
    {"lc_collate", "C", Is::kReadOnly},
    Among("lock_timeout", "0", "", Is::kFixed),
    {"max_identifier_length", "63", Is::kReadOnly},
    {"max_index_keys", "32", Is::kReadOnly},
    {"search_path", "\"$user\", public"},
    {"server_version_num", "170000", Is::kReadOnly},
    Among("session_replication_role", "origin", "local", Is::kFixed),
    {"statement_timeout", "0", Is::kDuration},
    Among("transaction_isolation", "read committed", kLevels),
    {"transaction_read_only", "off", Is::kBool},
    Among("transaction_timeout", "0", "", Is::kFixed),

    Inert({"check_function_bodies", "on", Is::kBool}),
    Inert({"default_table_access_method", "heap"}),
    Inert({"default_tablespace", ""}),
    Inert({"default_transaction_deferrable", "off", Is::kBool}),
    Inert({"effective_cache_size", "4GB", Is::kMemory, 8}),
    Inert({"enable_bitmapscan", "on", Is::kBool}),
    Inert({"enable_hashjoin", "on", Is::kBool}),
    Inert({"enable_indexonlyscan", "on", Is::kBool}),
    Inert({"enable_mergejoin", "on", Is::kBool}),
    Inert({"enable_nestloop", "on", Is::kBool}),
    Inert({"enable_seqscan", "on", Is::kBool}),
    Inert({"enable_sort", "on", Is::kBool}),
    Inert({"hnsw.max_scan_tuples", "20000", Is::kInteger, 1}),
    Inert({"hnsw.scan_mem_multiplier", "1", Is::kReal, 1, 1000}),
    Inert({"ivfflat.max_probes", "32768", Is::kInteger, 1, 32768}),
    Inert({"jit", "off", Is::kBool}),
    Inert({"maintenance_work_mem", "64MB", Is::kMemory, 64}),
    Inert({"max_parallel_maintenance_workers", "2", Is::kInteger, 0, 1024}),
    Inert({"max_parallel_workers", "8", Is::kInteger, 0, 1024}),
    Inert({"max_parallel_workers_per_gather", "2", Is::kInteger, 0, 1024}),
    Inert(Among("plan_cache_mode", "auto", "auto|force_generic_plan|force_custom_plan")),
    Inert({"random_page_cost", "4", Is::kReal}),
    Inert({"row_security", "on", Is::kBool}),
    Inert(Among("synchronous_commit", "on", "local|remote_write|remote_apply|on|off")),
    Inert({"work_mem", "4MB", Is::kMemory, 64}),
    Inert(Among("xmloption", "content", "content|document")),
});

struct Unit {
  std::string_view name;
  std::int64_t size;
  Is kind;
};

// The largest of each kind first.
constexpr auto kUnits = std::to_array<Unit>({{"TB", 1 << 30, Is::kMemory},
                                             {"GB", 1 << 20, Is::kMemory},
                                             {"MB", 1 << 10, Is::kMemory},
                                             {"kB", 1, Is::kMemory},
                                             {"d", 86'400'000, Is::kDuration},
                                             {"h", 3'600'000, Is::kDuration},
                                             {"min", 60'000, Is::kDuration},
                                             {"ms", 1, Is::kDuration},
                                             {"s", 1000, Is::kDuration}});

std::optional<std::string_view> FindChoice(std::string_view choices, std::string_view value) {
  while (!choices.empty()) {
    const std::string_view choice = choices.substr(0, choices.find('|'));
    if (SameWord(choice, value)) return choice;
    choices.remove_prefix(std::min(choice.size() + 1, choices.size()));
  }
  return std::nullopt;
}

Failure InvalidFor(const KnownSetting& setting, std::string_view value) {
  return Raise("22023", R"(invalid value for parameter "{}": "{}")", setting.name, value);
}

Result<std::string> NormalizeNumber(const KnownSetting& setting, std::string_view value) {
  const auto unit = std::ranges::find_if(kUnits, [&](const Unit& one) {
    return one.kind == setting.kind && value.ends_with(one.name);
  });
  const bool has_unit = unit != kUnits.end();
  const Result<double> parsed =
      ParseDouble(value.substr(0, value.size() - (has_unit ? unit->name.size() : 0)));
  if (!parsed) return InvalidFor(setting, value);
  double number = *parsed * static_cast<double>(has_unit ? unit->size : 1);
  if (setting.kind != Is::kReal) number = std::nearbyint(number);
  if (number < setting.least || number > setting.most) {
    return Raise("22023", "{} is outside the valid range for parameter \"{}\" ({:.0f} .. {:.0f})",
                 number, setting.name, setting.least, setting.most);
  }
  if (setting.kind == Is::kReal) return fmt::format("{}", number);
  const auto whole = static_cast<std::int64_t>(number);
  const Unit* best = nullptr;
  for (const Unit& one : kUnits) {
    const bool fits = one.kind == setting.kind && whole != 0 && whole % one.size == 0;
    if (fits && (best == nullptr || one.size > best->size)) best = &one;
  }
  return best == nullptr ? std::to_string(whole)
                         : fmt::format("{}{}", whole / best->size, best->name);
}

}  // namespace

std::span<const KnownSetting> KnownSettings() { return kKnown; }

const KnownSetting* FindSetting(std::string_view name) {
  const auto found = std::ranges::find_if(
      kKnown, [&](const KnownSetting& one) { return SameWord(one.name, name); });
  return found == kKnown.end() ? nullptr : &*found;
}

Result<std::string> Normalize(const KnownSetting& setting, std::string_view value) {
  switch (setting.kind) {
    case Is::kText:
      return std::string(value);
    case Is::kBool:
      if (FindChoice("on|true|yes|1|t|y", value)) return "on";
      if (FindChoice("off|false|no|0|f|n", value)) return "off";
      return Raise("22023", "parameter \"{}\" requires a Boolean value", setting.name);
    case Is::kChoice:
      if (const auto choice = FindChoice(setting.choices, value)) {
        if (*choice == "serializable") return Unsupported("SERIALIZABLE");
        return std::string(*choice);
      }
      return InvalidFor(setting, value);
    case Is::kFixed:
      if (SameWord(value, setting.initial) || FindChoice(setting.choices, value)) {
        return std::string(setting.initial);
      }
      return Unsupported(fmt::format("{} = '{}'", setting.name, value));
    case Is::kReadOnly:
      return Raise("55P02", "parameter \"{}\" cannot be changed", setting.name);
    default:
      return NormalizeNumber(setting, value);
  }
}

std::int64_t AmountOf(std::string_view normalized) {
  const std::size_t digits =
      std::min(normalized.find_first_not_of("0123456789"), normalized.size());
  const auto unit = std::ranges::find(kUnits, normalized.substr(digits), &Unit::name);
  return ParseInteger(normalized.substr(0, digits)).value_or(0) *
         (unit == kUnits.end() ? 1 : unit->size);
}

}  // namespace winnow::pg
