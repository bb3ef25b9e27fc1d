#pragma once

#include <cstdint>
#include <string_view>

#include "doors/mysql/wire.h"
#include "expr/value.h"

namespace winnow::mysql {

struct ParameterType {
  FieldType type = FieldType::kNull;
  bool is_unsigned = false;
};

// One value of the binary protocol, as the literal that a client would write for it: so a date is a
// string. If the message ends early, `fields` says so and the result means nothing.
Result<Value> ReadParameter(ParameterType type, FieldReader& fields);

// The same for a value that was sent ahead, in pieces.
Result<Value> ParameterFromBytes(ParameterType type, std::string_view bytes);

}  // namespace winnow::mysql
