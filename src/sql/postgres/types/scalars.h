// The text of numbers, truth values and UUIDs, for those who have no Environment at hand.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

// Any start of true, false, yes or no, or on, off, 1 or 0, in either case.
std::optional<bool> BoolOfText(std::string_view text);
// `id` is kInt2, kInt4, kInt8 or kOid. It takes 0x, 0o and 0b, and underscores between digits.
Result<std::int64_t> IntegerOfText(TypeId id, std::string_view text);
Result<float> Float4OfText(std::string_view text);
Result<double> Float8OfText(std::string_view text);

// The shortest text that reads back equal.
void AppendFloat4(float value, std::string& out);
void AppendFloat8(double value, std::string& out);

// From its 16 bytes.
std::string UuidOfBytes(std::string_view bytes);

}  // namespace winnow::pg
