// The order of values, under collation C. NaN equals itself and follows all numbers.
#pragma once

#include <string>

#include "sql/postgres/types/datum.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

// Not json, jsonpath or void.
bool IsOrdered(SqlType type);
// Whether the engine's own comparison of stored values agrees, in equality and in order.
bool OrdersAsHeld(SqlType type);

// Of values that are not NULL: negative, zero or positive.
int Compare(SqlType type, const Datum& left, const Datum& right);
// Bytes that compare as the value does, of which no other value's are a prefix. NULL comes last.
// They are stored in unique indexes.
void AppendOrderKey(SqlType type, const Datum& value, std::string& out);

}  // namespace winnow::pg
