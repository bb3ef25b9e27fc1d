#pragma once

#include <string_view>

namespace winnow::keyspace {

// As KEYS and SCAN define it: * ? [a-z] [^a] and \. It takes at most the product of the two
// lengths.
bool MatchesGlob(std::string_view pattern, std::string_view text);

}  // namespace winnow::keyspace
