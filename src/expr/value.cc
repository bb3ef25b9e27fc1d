#include "expr/value.h"

#include <algorithm>
#include <array>

namespace winnow {

std::string_view NameOf(Type type) {
  constexpr std::array<std::string_view, 9> kNames = {
      "NULL", "bool", "integer", "float", "double", "string", "JSON", "integer set", "vector"};
  return kNames[static_cast<std::size_t>(type)];
}

Value Value::IntSet(std::vector<std::int64_t> members) {
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
  return OfBytes(Type::kIntSet, std::string(AsText(AsBytes(members))));
}

Value Value::Vector(std::span<const float> values) {
  return OfBytes(Type::kVector, std::string(AsText(AsBytes(values))));
}

void Value::Write(ByteWriter& out) const {
  out.Put(type_);
  if (is_null()) return;
  if (HoldingOf(type_) != Holding::kBytes) return out.Put(number_);
  out.Put(static_cast<std::uint32_t>(bytes_.size()));
  out.Append(AsBytes(bytes_));
}

Value Value::Read(ByteReader& in) {
  const auto type = in.Get<Type>();
  if (type > Type::kVector) in.Reject();
  if (type == Type::kNull || !in.ok()) return {};
  if (HoldingOf(type) != Holding::kBytes) return {type, in.Get<std::int64_t>(), {}};
  return OfBytes(type, std::string(AsText(in.Take(in.Get<std::uint32_t>()))));
}

std::uint64_t Hash(const Value& value) {
  if (HoldingOf(value.type()) == Holding::kBytes) return Hash(AsBytes(value.bytes()));
  return Hash(AsBytes(std::array{value.integer()}));
}

}  // namespace winnow
