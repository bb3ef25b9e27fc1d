#include "expr/batch.h"

namespace winnow {

void Batch::Reset(Type new_type, std::size_t size) {
  type = new_type;
  nulls.assign(size, 0);
  if (arena.bytes() != 0) arena.Clear();
  switch (HoldingOf(type)) {
    case Holding::kInteger:
      return integers.resize(size);
    case Holding::kReal:
      return reals.resize(size);
    case Holding::kBytes:
      return bytes.assign(size, {});
  }
}

Value Batch::Get(std::size_t i) const {
  if (nulls[i] != 0 || type == Type::kNull) return {};
  if (HoldingOf(type) == Holding::kInteger) return Value::OfInteger(type, integers[i]);
  if (HoldingOf(type) == Holding::kReal) return Value::OfReal(type, reals[i]);
  return Value::OfBytes(type, std::string(bytes[i]));
}

void Batch::Set(std::size_t i, const Value& value) {
  Point(i, value);
  if (HoldingOf(type) == Holding::kBytes) bytes[i] = arena.Copy(bytes[i]);
}

void Batch::Point(std::size_t i, const Value& value) {
  nulls[i] = value.is_null() ? 1 : 0;
  switch (HoldingOf(type)) {
    case Holding::kInteger:
      integers[i] = value.integer();
      return;
    case Holding::kReal:
      reals[i] = value.real();
      return;
    case Holding::kBytes:
      bytes[i] = value.bytes();
      return;
  }
}

}  // namespace winnow
