// What a search's "_source" picks.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "doors/http/json_input.h"

namespace winnow::http {

// Names, and patterns in which * is any text.
class SourceRules {
 public:
  static Result<SourceRules> Of(const Json& given);

  // Whether Pick() gives other than the names that it was given.
  [[nodiscard]] bool needs_columns() const;
  // Those of `available` that it wants, and then any other names that it has.
  [[nodiscard]] std::vector<std::string> Pick(std::span<const std::string> available) const;

 private:
  std::vector<std::string> includes_;
  std::vector<std::string> excludes_;
};

}  // namespace winnow::http
