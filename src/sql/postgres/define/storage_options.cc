#include "sql/postgres/define/storage_options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "expr/parse.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::define {
namespace {

struct KnownOption {
  std::optional<IndexMethod> method;  // Unset: of a table.
  std::string_view name;
  // Of an integer. Any value passes if both are 0.
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// Only the first two do anything.
constexpr std::array<KnownOption, 20> kKnownOptions = {{
    {IndexMethod::kHnsw, "m", 2, 100},
    {IndexMethod::kHnsw, "ef_construction", 4, 1000},
    {IndexMethod::kIvfflat, "lists", 1, 32768},
    {IndexMethod::kBtree, "fillfactor", 10, 100},
    {IndexMethod::kBtree, "deduplicate_items"},
    {IndexMethod::kHash, "fillfactor", 10, 100},
    {IndexMethod::kGin, "fastupdate"},
    {IndexMethod::kGin, "gin_pending_list_limit", 64, 2147483647},
    {IndexMethod::kGist, "fillfactor", 10, 100},
    {IndexMethod::kGist, "buffering"},
    {IndexMethod::kBrin, "pages_per_range", 1, 131072},
    {IndexMethod::kBrin, "autosummarize"},
    {std::nullopt, "fillfactor", 10, 100},
    {std::nullopt, "parallel_workers", 0, 1024},
    {std::nullopt, "toast_tuple_target", 128, 8160},
    {std::nullopt, "vacuum_index_cleanup"},
    {std::nullopt, "vacuum_truncate"},
    {std::nullopt, "log_autovacuum_min_duration"},
    {std::nullopt, "user_catalog_table"},
    {std::nullopt, "oids"},
}};

// As PostgreSQL reads one, rounding any fraction.
std::optional<std::int64_t> OptionNumber(std::string_view value) {
  const Result<double> number = ParseDouble(value);
  if (!number || !(std::fabs(*number) < 0x1p31)) return std::nullopt;
  return std::llrint(*number);
}

Result<void> CheckOption(std::optional<IndexMethod> method, std::string_view name,
                         std::string_view value) {
  if (!method && (name.starts_with("autovacuum_") || name.starts_with("toast."))) return {};
  const auto* known = std::ranges::find_if(kKnownOptions, [&](const KnownOption& option) {
    return option.method == method && option.name == name;
  });
  if (known == kKnownOptions.end()) return Raise("22023", "unrecognized parameter \"{}\"", name);
  if (name == "oids" && value != "false") return Unsupported("a table declared WITH OIDS");
  if (known->most == 0) return {};
  const std::optional<std::int64_t> number = OptionNumber(value);
  if (!number) return Raise("22023", "invalid value for integer option \"{}\": {}", name, value);
  if (*number >= known->least && *number <= known->most) return {};
  return Raise({.state = "22023",
                .detail = fmt::format(R"(Valid values are between "{}" and "{}".)", known->least,
                                      known->most)},
               fmt::format("value {} out of bounds for option \"{}\"", value, name));
}

}  // namespace

Result<void> SetOptions(std::span<const OptionSyntax> given, std::optional<IndexMethod> method,
                        StorageOptions& options) {
  ResetOptions(given, options);
  std::set<std::string_view> seen;
  for (const OptionSyntax& option : given) {
    std::string value = option.value.value_or("true");
    WINNOW_TRY(CheckOption(method, option.name, value));
    if (!seen.insert(option.name).second) {
      return Raise("22023", "parameter \"{}\" specified more than once", option.name);
    }
    if (option.name != "oids") options.emplace_back(option.name, std::move(value));
  }
  return {};
}

void ResetOptions(std::span<const OptionSyntax> given, StorageOptions& options) {
  for (const OptionSyntax& option : given) {
    std::erase_if(options, [&](const auto& old) { return old.first == option.name; });
  }
}

std::optional<std::uint32_t> IntegerOption(const StorageOptions& options, std::string_view name) {
  for (const auto& [other, value] : options) {
    if (other == name) return static_cast<std::uint32_t>(OptionNumber(value).value_or(0));
  }
  return std::nullopt;
}

}  // namespace winnow::pg::define
