// What the casts that have code of their own do to a value. None takes NULL or minds a modifier,
// unless it says so.
#pragma once

#include "sql/postgres/functions/builtin.h"

namespace winnow::pg::builtin {

struct Conversion {
  SqlType from;
  SqlType to;
  const Datum& value;
  const Environment& environment;
};

// Among integers, floats and numeric, and from bool.
Out ConvertNumber(const Conversion& cast);
Out ConvertToBool(const Conversion& cast);
// Between integers and oid or its like.
Out ConvertOid(const Conversion& cast);
// Between "char" and int4.
Out ConvertCharCode(const Conversion& cast);
// By printing it and reading that back. As a string, a bool is spelled out, and a bpchar loses its
// padding.
Out ConvertThroughText(const Conversion& cast);
Out ConvertTime(const Conversion& cast);
// To a number or a bool.
Out ConvertJsonbScalar(const Conversion& cast);
// Between integers and bit, whose modifier says how many bits to take.
Out ConvertBits(const Conversion& cast);
// Among vector, halfvec, sparsevec and arrays of numbers.
Out ConvertVector(const Conversion& cast);

}  // namespace winnow::pg::builtin
