// Functions and operators of arrays.
#include <algorithm>
#include <unordered_set>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::builtin {
namespace {

// Past so many pairs of elements, containment is decided by hashing.
constexpr std::size_t kComparedPairsMax = 256;

// NULL reads as empty.
ArrayView ArrayAt(In in, std::size_t place) {
  return {in.types[place], in.is_null(place) ? std::string_view("\0\0\0\0", 4) : in.bytes(place)};
}

std::int64_t LowerBoundOf(In in) { return in.types[0].is_array ? 1 : 0; }
std::int64_t UpperBoundOf(In in) { return LowerBoundOf(in) + std::ssize(ArrayAt(in, 0)) - 1; }

bool AreSameElement(In in, const Datum& left, const Datum& right) {
  if (left.is_null || right.is_null) return left.is_null == right.is_null;
  return Compare(ElementOf(in.types[0]), left, right) == 0;
}

Out ArrayOfArguments(In in) {
  ArrayBuilder array(in.result);
  for (const Datum& argument : in.arguments) array.Add(argument);
  return array.Finish();
}

Out ArrayElement(In in) {
  if (in.integer(1) < LowerBoundOf(in) || in.integer(1) > UpperBoundOf(in)) return Value();
  return ArrayAt(in, 0)[in.integer(1) - LowerBoundOf(in)].Copy(HeldAs(in.result));
}

Out ElementsBetween(In in, std::int64_t low, std::int64_t high) {
  const ArrayView source = ArrayAt(in, 0);
  const std::int64_t first = LowerBoundOf(in);
  high = std::min(high, UpperBoundOf(in));
  ArrayBuilder array(in.result);
  for (std::int64_t i = std::max(low, first); i <= high; ++i) array.Add(source[i - first]);
  return array.Finish();
}

Out ArraySlice(In in) { return ElementsBetween(in, in.integer(1), in.integer(2)); }

Out TrimArray(In in) {
  const std::int64_t size = std::ssize(ArrayAt(in, 0));
  if (in.integer(1) < 0 || in.integer(1) > size) {
    return Raise("2202E", "number of elements to trim must be between 0 and {}", size);
  }
  return ElementsBetween(in, 0, UpperBoundOf(in) - in.integer(1));
}

// Each side is an array or an element.
Out JoinArrays(In in) {
  ArrayBuilder array(in.result);
  bool is_null = true;
  for (std::size_t i = 0; i < 2; ++i) {
    const bool is_element = ElementOf(in.types[i]) == in.types[i];
    is_null = is_null && !is_element && in.is_null(i);
    if (is_element) {
      array.Add(in.arguments[i]);
    } else {
      for (const Datum element : ArrayAt(in, i)) array.Add(element);
    }
  }
  return is_null ? Value() : array.Finish();
}

// Whether some element of `sought` is in `within`, or is not, as `is_in` asks. NULL is in nothing.
bool HasElementThat(bool is_in, In in, const ArrayView& sought, const ArrayView& within) {
  const auto key_of = [&](const Datum& element) {
    std::string key;
    AppendOrderKey(ElementOf(in.types[0]), element, key);
    return key;
  };
  const bool hashes = sought.size() * within.size() > kComparedPairsMax;
  std::unordered_set<std::string> keys;
  for (std::size_t i = 0; hashes && i < within.size(); ++i) keys.insert(key_of(within[i]));
  for (const Datum element : sought) {
    bool is_found = hashes && keys.contains(key_of(element));
    for (std::size_t i = 0; !hashes && !is_found && i < within.size(); ++i) {
      is_found = AreSameElement(in, element, within[i]);
    }
    if ((is_found && !element.is_null) == is_in) return true;
  }
  return false;
}

template <std::size_t kOuter>
Out ArrayContains(In in) {
  return Value::Bool(!HasElementThat(false, in, ArrayAt(in, 1 - kOuter), ArrayAt(in, kOuter)));
}

Out ArraysOverlap(In in) {
  return Value::Bool(HasElementThat(true, in, ArrayAt(in, 0), ArrayAt(in, 1)));
}

// An empty array has no dimensions.
Value OfDimension(In in, Value value) {
  const bool exists = !ArrayAt(in, 0).empty() && (in.size() == 1 || in.integer(1) == 1);
  return exists ? std::move(value) : Value();
}

Out Cardinality(In in) { return Count(ArrayAt(in, 0).size()); }
Out ArrayLength(In in) { return OfDimension(in, Count(ArrayAt(in, 0).size())); }
Out ArrayLower(In in) { return OfDimension(in, Value::Int(LowerBoundOf(in))); }
Out ArrayUpper(In in) { return OfDimension(in, Value::Int(UpperBoundOf(in))); }
Out ArrayRank(In in) { return OfDimension(in, Value::Int(1)); }

Out ArrayBounds(In in) {
  return OfDimension(in, Text(fmt::format("[{}:{}]", LowerBoundOf(in), UpperBoundOf(in))));
}

Out ArrayToString(In in) {
  if (in.is_null(0) || in.is_null(1)) return Value();
  std::string text;
  bool is_first = true;
  for (const Datum element : ArrayAt(in, 0)) {
    if (element.is_null && (in.size() < 3 || in.is_null(2))) continue;
    if (!std::exchange(is_first, false)) text += in.bytes(1);
    if (element.is_null) {
      text += in.bytes(2);
    } else {
      AppendText(ElementOf(in.types[0]), element, in.environment, text);
    }
    WINNOW_TRY(CheckResultBytes(text.size()));
  }
  return Value::String(std::move(text));
}

// The first, or an array of all.
Out ArrayPositions(In in) {
  if (in.is_null(0)) return Value();
  if (in.size() > 2 && in.is_null(2)) return Raise("22004", "initial position must not be null");
  ArrayBuilder positions({TypeId::kInt4});
  std::int64_t position = LowerBoundOf(in) - 1;
  for (const Datum element : ArrayAt(in, 0)) {
    ++position;
    if (in.size() > 2 && position < in.integer(2)) continue;
    if (!AreSameElement(in, element, in.arguments[1])) continue;
    if (!in.result.is_array) return Value::Int(position);
    positions.Add(Value::Int(position));
  }
  return in.result.is_array ? positions.Finish() : Value();
}

// With no replacement, it removes.
Out ReplaceElements(In in) {
  if (in.is_null(0)) return Value();
  ArrayBuilder array(in.result);
  for (const Datum element : ArrayAt(in, 0)) {
    if (!AreSameElement(in, element, in.arguments[1])) {
      array.Add(element);
    } else if (in.size() > 2) {
      array.Add(in.arguments[2]);
    }
  }
  return array.Finish();
}

Out FillArray(In in) {
  if (in.is_null(1)) return Raise("22004", "dimension array or low bound array cannot be null");
  const ArrayView sizes = ArrayAt(in, 1);
  if (sizes.size() > 1) return Unsupported("an array of more than one dimension");
  if (!sizes.empty() && sizes[0].is_null) return Raise("22004", "dimension values cannot be null");
  const auto size = static_cast<std::size_t>(sizes.empty() ? 0 : sizes[0].integer);
  if (size > kArrayElementsMax) {
    return Raise("54000", "array size exceeds the maximum allowed ({})", kArrayElementsMax);
  }
  WINNOW_TRY(CheckResultBytes(size * (sizeof(double) + in.bytes(0).size())));
  ArrayBuilder array(in.result);
  for (std::size_t i = 0; i < size; ++i) array.Add(in.arguments[0]);
  return array.Finish();
}

RowsOut Unnest(In in) { return RowsOfArray(in.types[0], std::string(in.bytes(0))); }

// Each element, and its place from 1.
RowsOut ExpandArray(In in) {
  return Generate([elements = RowsOfArray(in.types[0], std::string(in.bytes(0))),
                   place = std::size_t{0}](std::vector<Value>& row) mutable -> Result<bool> {
    WINNOW_ASSIGN(const std::size_t count, elements->Next(1, row));
    if (count != 0) row.push_back(Count(++place));
    return count != 0;
  });
}

constexpr std::array<RoutineColumn, 2> kElementAndPlace = {{{"x", {}}, {"n", {TypeId::kInt4}}}};

RowsOut GenerateSubscripts(In in) {
  const bool is_reversed = in.size() > 2 && in.integer(2) != 0;
  return Generate([is_reversed, low = LowerBoundOf(in),
                   high = in.integer(1) == 1 ? UpperBoundOf(in) : -1](auto& row) mutable {
    if (low > high) return false;
    row.push_back(Value::Int(is_reversed ? high-- : low++));
    return true;
  });
}

constexpr auto kArrayRoutines = std::to_array<Routine>({
    Routine{"array", "T... -> T[]", ArrayOfArguments}.TakingNulls(),
    {"[]", "T[] int8 -> T", ArrayElement},
    {"[:]", "T[] int8 int8 -> T[]", ArraySlice},
    {"trim_array", "T[] int4 -> T[]", TrimArray},
    Routine{"||", "T[] T[] -> T[]", JoinArrays}.TakingNulls(),
    Routine{"||", "T[] T -> T[]", JoinArrays}.TakingNulls(),
    Routine{"||", "T T[] -> T[]", JoinArrays}.TakingNulls(),
    Routine{"array_cat", "T[] T[] -> T[]", JoinArrays}.TakingNulls(),
    Routine{"array_append", "T[] T -> T[]", JoinArrays}.TakingNulls(),
    Routine{"array_prepend", "T T[] -> T[]", JoinArrays}.TakingNulls(),
    Routine{"@>", "T[] T[] -> bool", ArrayContains<0>}.Comparing(),
    Routine{"<@", "T[] T[] -> bool", ArrayContains<1>}.Comparing(),
    Routine{"&&", "T[] T[] -> bool", ArraysOverlap}.Comparing(),
    {"cardinality", "T[] -> int4", Cardinality},
    {"array_length", "T[] int4 -> int4", ArrayLength},
    {"array_lower", "T[] int4 -> int4", ArrayLower},
    {"array_upper", "T[] int4 -> int4", ArrayUpper},
    {"array_ndims", "T[] -> int4", ArrayRank},
    {"array_dims", "T[] -> text", ArrayBounds},
    Routine{"array_to_string", "T[] text -> text", ArrayToString}.Stable(),
    Routine{"array_to_string", "T[] text text -> text", ArrayToString}.TakingNulls().Stable(),
    Routine{"array_position", "T[] T -> int4", ArrayPositions}.TakingNulls().Comparing(),
    Routine{"array_position", "T[] T int4 -> int4", ArrayPositions}.TakingNulls().Comparing(),
    Routine{"array_positions", "T[] T -> int4[]", ArrayPositions}.TakingNulls().Comparing(),
    Routine{"array_remove", "T[] T -> T[]", ReplaceElements}.TakingNulls().Comparing(),
    Routine{"array_replace", "T[] T T -> T[]", ReplaceElements}.TakingNulls().Comparing(),
    Routine{"array_fill", "T int4[] -> T[]", FillArray}.TakingNulls(),
    {"unnest", "T[] -> T", Unnest},
    {"_pg_expandarray", "T[] -> T", ExpandArray, kElementAndPlace},
    {"generate_subscripts", "T[] int4 -> int4", GenerateSubscripts},
    {"generate_subscripts", "T[] int4 bool -> int4", GenerateSubscripts},
});

}  // namespace

Family ArrayRoutines() { return kArrayRoutines; }

}  // namespace winnow::pg::builtin
