#include "sql/postgres/functions/text_configurations.h"

#include <algorithm>
#include <array>

namespace winnow::pg {
namespace {

constexpr auto kTextConfigurations = std::to_array<TextConfiguration>({
    {"simple", 3748},         {"arabic", 13001},        {"armenian", 13002},
    {"basque", 13003},        {"catalan", 13004},       {"danish", 13005},
    {"dutch", 13006, "nl"},   {"english", 13007, "en"}, {"finnish", 13008},
    {"french", 13009, "fr"},  {"german", 13010, "de"},  {"greek", 13011},
    {"hindi", 13012},         {"hungarian", 13013},     {"indonesian", 13014},
    {"irish", 13015},         {"italian", 13016, "it"}, {"lithuanian", 13017},
    {"nepali", 13018},        {"norwegian", 13019},     {"portuguese", 13020, "pt"},
    {"romanian", 13021},      {"russian", 13022, "ru"}, {"serbian", 13023},
    {"spanish", 13024, "es"}, {"swedish", 13025},       {"tamil", 13026},
    {"turkish", 13027},       {"yiddish", 13028},
});

}  // namespace

std::span<const TextConfiguration> TextConfigurations() { return kTextConfigurations; }

const TextConfiguration* FindTextConfiguration(std::string_view name) {
  constexpr std::string_view kSchema = "pg_catalog.";
  if (name.starts_with(kSchema)) name.remove_prefix(kSchema.size());
  const auto* found = std::ranges::find(kTextConfigurations, name, &TextConfiguration::name);
  return found == kTextConfigurations.end() ? nullptr : found;
}

const TextConfiguration* FindTextConfiguration(Oid oid) {
  const auto* found = std::ranges::find(kTextConfigurations, oid, &TextConfiguration::oid);
  return found == kTextConfigurations.end() ? nullptr : found;
}

}  // namespace winnow::pg
