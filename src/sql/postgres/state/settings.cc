#include "sql/postgres/state/settings.h"

#include <algorithm>

#include "expr/collation.h"
#include "sql/postgres/state/known_settings.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

Failure UnknownSetting(std::string_view name) {
  return Raise("42704", "unrecognized configuration parameter \"{}\"", name);
}

Result<std::vector<std::string>> SchemasIn(std::string_view path) {
  std::vector<std::string> names(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < path.size(); ++at) {
    const char letter = path[at];
    if (letter == '"' && is_quoted && path.substr(at + 1).starts_with('"')) {
      names.back() += path[++at];
    } else if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      names.back() += letter;
    } else if (letter == ',') {
      names.emplace_back();
    } else if (letter != ' ') {
      names.back() += FoldCase(letter);
    }
  }
  if (is_quoted) {
    return Raise("22023", R"(invalid value for parameter "search_path": "{}")", path);
  }
  std::erase_if(names, [](const std::string& name) {
    return name.empty() || name == "$user" || name == "pg_catalog";
  });
  return names;
}

}  // namespace

std::string SettingName(std::string_view name) {
  if (const KnownSetting* known = FindSetting(name)) return std::string(known->name);
  std::string folded;
  AppendFolded(name, folded);
  return folded;
}

Result<SettingValues::Shared> SettingValues::With(std::string_view name,
                                                  std::optional<std::string_view> value,
                                                  const SettingValues& initial) const {
  const KnownSetting* known = FindSetting(name);
  const std::string key = SettingName(name);
  if (known == nullptr && (key.starts_with("hnsw.") || key.starts_with("ivfflat."))) {
    return Raise("42602", "invalid configuration parameter name \"{}\"", name);
  }
  if (known == nullptr && key.find('.') == std::string::npos) return UnknownSetting(name);
  if (key.size() + value.value_or("").size() > kSettingBytesMax ||
      (set_.size() >= kSettingsMax && !set_.contains(key))) {
    return Raise("54000", "a session may have {} settings, of {} bytes each", kSettingsMax,
                 kSettingBytesMax);
  }
  auto next = std::make_shared<SettingValues>(*this);
  if (value && known != nullptr) {
    WINNOW_ASSIGN(next->set_[key], Normalize(*known, *value));
  } else if (const auto first = initial.set_.find(key); !value && first != initial.set_.end()) {
    next->set_[key] = first->second;
  } else if (known != nullptr) {
    next->set_.erase(key);
  } else {
    next->set_[key] = value.value_or("");
  }
  if (known != nullptr) WINNOW_TRY(next->Derive(key));
  return next;
}

std::string_view SettingValues::Known(std::string_view name) const {
  if (const auto found = set_.find(name); found != set_.end()) return found->second;
  if (name == "transaction_isolation") return Known("default_transaction_isolation");
  if (name == "transaction_read_only") return Known("default_transaction_read_only");
  return FindSetting(name)->initial;
}

Result<void> SettingValues::Derive(std::string_view changed) {
  if (changed == "TimeZone") {
    WINNOW_ASSIGN(zone, TimeZone::Find(Known(changed)));
    set_["TimeZone"] = zone.name();
  } else if (changed == "search_path") {
    WINNOW_ASSIGN(search_path, SchemasIn(Known(changed)));
  }
  const auto if_set = [&](std::string_view name) {
    return static_cast<std::uint32_t>(set_.contains(name) ? AmountOf(Known(name)) : 0);
  };
  search.ef_search = if_set("hnsw.ef_search");
  search.probes = if_set("ivfflat.probes");
  std::string_view iteration = Known("hnsw.iterative_scan");
  if (iteration == "off") iteration = Known("ivfflat.iterative_scan");
  search.iteration = iteration == "off"            ? SearchSettings::Iteration::kOff
                     : iteration == "strict_order" ? SearchSettings::Iteration::kStrict
                                                   : SearchSettings::Iteration::kRelaxed;
  search.uses_indexes = Known("enable_indexscan") == "on";
  search.look_ahead.concurrency =
      static_cast<std::uint32_t>(AmountOf(Known("effective_io_concurrency")));
  statement_time_max = std::chrono::milliseconds(AmountOf(Known("statement_timeout")));
  isolation = Known("transaction_isolation") == "repeatable read" ? Isolation::kRepeatableRead
                                                                  : Isolation::kReadCommitted;
  is_read_only = Known("transaction_read_only") == "on";
  shows_warnings = Known("client_min_messages") != "error";
  shows_notices = shows_warnings && Known("client_min_messages") != "warning";
  return {};
}

Result<std::string> SettingValues::Get(std::string_view name) const {
  if (const KnownSetting* known = FindSetting(name)) return std::string(Known(known->name));
  const auto found = set_.find(SettingName(name));
  if (found == set_.end()) return UnknownSetting(name);
  return found->second;
}

std::vector<SettingRow> SettingValues::List(const SettingValues& initial) const {
  std::vector<SettingRow> rows;
  for (const KnownSetting& known : KnownSettings()) {
    rows.push_back({std::string(known.name), std::string(Known(known.name)),
                    std::string(initial.Known(known.name))});
  }
  std::ranges::sort(rows, [](const SettingRow& a, const SettingRow& b) {
    return CompareStrings(a.name, b.name, Collation::kIgnoreCase) < 0;
  });
  return rows;
}

}  // namespace winnow::pg
