#pragma once

#include "doors/valkey/command.h"
#include "expr/json_edit.h"
#include "expr/json_path.h"

namespace winnow::valkey {

// A client's JSON, without its spaces.
Result<std::string> JsonOf(std::string_view text);
// "object", "integer", ...
std::string_view TypeOfJson(std::string_view json);
// Fails if it is too large for a reply.
Result<std::string> ArrayOfMatches(std::span<const JsonMatch> matches);

// What a path matches in the document of a command's first key. A path that starts with $ gives a
// reply for each match. One of the older form gives one reply, and it is an error if none fits.
struct JsonTarget {
  // The path is the argument at that place, or the root if there are fewer.
  static Result<JsonTarget> Of(const Call& call, std::size_t path_place);

  [[nodiscard]] Result<void> CheckKey() const;
  [[nodiscard]] Failure NoMatch(std::string_view wanted_type = {}) const;
  // Unless there are none.
  Result<void> Save(const Call& call, std::vector<JsonEdit>& edits) const;

  std::string_view text;
  JsonQuery path;
  const Key* key = nullptr;  // Null if there is no such key.
  std::vector<JsonMatch> matches = {};
};

}  // namespace winnow::valkey
