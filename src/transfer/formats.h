#pragma once

#include <optional>
#include <string_view>

#include "transfer/input_stream.h"
#include "transfer/options.h"

namespace winnow::transfer {

// By its ending, in any case and before any .gz.
std::optional<Format> FormatOfName(std::string_view path);

// By its first bytes, or else its name. Unset for text, which says itself whether it is JSON.
Result<std::optional<Format>> FormatOf(InputStream& input, bool may_be_wide_text);

}  // namespace winnow::transfer
