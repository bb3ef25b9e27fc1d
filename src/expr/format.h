// Values as text.
#pragma once

#include <cstdint>
#include <string>

#include "expr/batch.h"
#include "expr/value.h"

namespace winnow {

void AppendInteger(std::int64_t value, std::string& out);
// Text that reads back equal: six decimals if they are enough, and else as few as are. Below 1e-15
// and from 1e21, it has an exponent.
void AppendFloat(float value, std::string& out);
void AppendDouble(double value, std::string& out);

// The shortest that does, with an exponent only below 1e-5 and from 1e17.
void AppendShortest(double value, std::string& out);

// A bool is 1 or 0, a set or a vector is like 1,2 and JSON is as JsonText() gives it. NULL appends
// nothing.
void AppendText(const Batch& batch, std::size_t row, std::string& out);
void AppendText(const Value& value, std::string& out);
// Of a type that is held as bytes.
void AppendText(Type type, std::string_view bytes, std::string& out);
std::string ToText(const Value& value);

// For messages: the start of `text`, in quotes, on one line.
std::string QuotedExcerpt(std::string_view text);

}  // namespace winnow
