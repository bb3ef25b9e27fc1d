#include "doors/http/source_plan.h"

#include <algorithm>

#include "base/ascii.h"

namespace winnow::http {
namespace {

bool IsPattern(std::string_view rule) { return rule.find('*') != std::string_view::npos; }

bool FitsPattern(std::string_view name, std::string_view pattern) {
  // After a mismatch, the latest * takes one more byte.
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  std::size_t in_pattern = 0;
  for (std::size_t in_name = 0; in_name < name.size();) {
    const bool has_more = in_pattern < pattern.size();
    if (has_more && pattern[in_pattern] == '*') {
      retry = {in_name, ++in_pattern};
    } else if (has_more && FoldCase(pattern[in_pattern]) == FoldCase(name[in_name])) {
      ++in_name, ++in_pattern;
    } else if (retry) {
      in_name = ++retry->first;
      in_pattern = retry->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

bool FitsAny(std::string_view name, std::span<const std::string> rules) {
  return std::ranges::any_of(rules, [&](const auto& rule) { return FitsPattern(name, rule); });
}

Result<std::vector<std::string>> ReadRules(const std::optional<Json>& given) {
  std::vector<std::string> rules;
  if (!given) return rules;
  WINNOW_ASSIGN(const std::vector<Json> list, given->List());
  for (const Json& rule : list) {
    WINNOW_ASSIGN(rules.emplace_back(), rule.String());
  }
  return rules;
}

}  // namespace

Result<SourceRules> SourceRules::Of(const Json& given) {
  SourceRules rules;
  if (given.kind() == JsonKind::kNumber) {
    WINNOW_ASSIGN(const bool wants_all, given.Switch());
    if (wants_all) rules.includes_ = {"*"};
  } else if (given.kind() == JsonKind::kObject) {
    WINNOW_ASSIGN(Keys keys, Keys::Of(given));
    WINNOW_ASSIGN(rules.includes_, ReadRules(keys.Take("includes")));
    WINNOW_ASSIGN(rules.excludes_, ReadRules(keys.Take("excludes")));
    // The Python client sends this, empty.
    if (const auto stray = keys.Take("additional_properties"); stray && stray->text() != "{}") {
      return stray->Refuse("it must be empty");
    }
    WINNOW_TRY(keys.Finish());
    if (rules.includes_.empty()) rules.includes_ = {"*"};
  } else {
    WINNOW_ASSIGN(rules.includes_, ReadRules(given));
  }
  return rules;
}

bool SourceRules::needs_columns() const { return std::ranges::any_of(includes_, IsPattern); }

std::vector<std::string> SourceRules::Pick(std::span<const std::string> available) const {
  std::vector<std::string> picked;
  const auto pick = [&](const std::string& name) {
    const auto is_same = [&](const std::string& other) { return SameWord(name, other); };
    if (!FitsAny(name, excludes_) && std::ranges::none_of(picked, is_same)) picked.push_back(name);
  };
  for (const std::string& name : available) {
    if (FitsAny(name, includes_)) pick(name);
  }
  for (const std::string& rule : includes_) {
    if (!IsPattern(rule)) pick(rule);
  }
  return picked;
}

}  // namespace winnow::http
