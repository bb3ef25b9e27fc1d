// The settings that there are, and the values that each takes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow::pg {

struct KnownSetting {
  enum class Kind : std::uint8_t {
    kText,
    kBool,
    kInteger,
    kReal,
    kMemory,    // In kB.
    kDuration,  // In ms.
    kChoice,
    kFixed,  // Any other value would change what statements do, in a way that is not implemented.
    kReadOnly,
  };

  std::string_view name;
  std::string_view initial;
  Kind kind = Kind::kText;
  double least = 0;
  double most = 2'147'483'647;
  // Parted by |. Of a fixed one, they are the other spellings of its value.
  std::string_view choices = {};
  bool is_reported = false;  // Clients are told when it changes.
  bool is_inert = false;     // It tunes machinery that winnow does not have, and changes no answer.
};

std::span<const KnownSetting> KnownSettings();
const KnownSetting* FindSetting(std::string_view name);  // In any case. Null if there is none.

// `value` as SHOW gives it.
Result<std::string> Normalize(const KnownSetting& setting, std::string_view value);
// Of a normalized integer, memory or duration.
std::int64_t AmountOf(std::string_view normalized);

}  // namespace winnow::pg
