#include "keyspace/hash_body.h"

#include <algorithm>

#include "base/bytes.h"

namespace winnow::keyspace {
namespace {

std::string_view TakeCounted(std::string_view& rest) {
  std::size_t length = 0;
  for (int shift = 0; !rest.empty() && shift < 35; shift += 7) {
    const auto byte = static_cast<unsigned char>(rest[0]);
    rest.remove_prefix(1);
    length |= std::size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  const std::string_view text = rest.substr(0, length);
  rest.remove_prefix(text.size());
  return text;
}

void AppendCounted(std::string_view text, std::string& out) {
  std::size_t length = text.size();
  for (; length >= 0x80; length >>= 7) out += static_cast<char>(length | 0x80);
  out += static_cast<char>(length);
  out += text;
}

}  // namespace

HashFields::HashFields(std::string_view body) {
  constexpr std::size_t kUsualFields = 16;
  fields_.reserve(kUsualFields);
  while (!body.empty()) {
    const std::string_view name = TakeCounted(body);
    fields_.push_back({name, TakeCounted(body)});
  }
}

HashFields HashFields::Of(std::span<const std::string_view> pairs) {
  HashFields hash;
  for (std::size_t i = 0; i < pairs.size(); i += 2)
    hash.fields_.push_back({pairs[i], pairs[i + 1]});
  return hash;
}

std::uint64_t HashFields::shape() const {
  std::uint64_t shape = 0;
  for (const Field& field : fields_) shape = Hash(AsBytes(field.name), shape);
  return shape | 1;
}

std::size_t HashFields::PlaceOf(std::string_view name) {
  constexpr std::size_t kScansMax = 32;
  if (++lookups_ <= kScansMax || fields_.size() <= kScansMax) {
    return std::ranges::find(fields_, name, &Field::name) - fields_.begin();
  }
  while (places_.size() < fields_.size())
    places_.emplace(fields_[places_.size()].name, places_.size());
  const auto found = places_.find(name);
  return found == places_.end() ? fields_.size() : found->second;
}

std::optional<std::string_view> HashFields::Find(std::string_view name) {
  const std::size_t place = PlaceOf(name);
  return place == fields_.size() ? std::nullopt : std::optional(fields_[place].value);
}

bool HashFields::Set(std::string_view name, std::string_view value) {
  const std::size_t place = PlaceOf(name);
  const bool is_new = place == fields_.size();
  (is_new ? fields_.emplace_back() : fields_[place]) = {name, value};
  return is_new;
}

std::size_t HashFields::Erase(std::span<const std::string_view> names) {
  std::vector<bool> erased(fields_.size() + 1);
  for (const std::string_view name : names) erased[PlaceOf(name)] = true;
  places_.clear();
  return std::erase_if(fields_,
                       [&](const Field& field) { return erased[&field - fields_.data()]; });
}

std::string HashFields::Encode() const {
  constexpr std::size_t kLengthsBytes = 6;
  std::size_t bytes = 0;
  for (const Field& field : fields_)
    bytes += kLengthsBytes + field.name.size() + field.value.size();
  std::string body;
  body.reserve(bytes);
  for (const Field& field : fields_) {
    AppendCounted(field.name, body);
    AppendCounted(field.value, body);
  }
  return body;
}

}  // namespace winnow::keyspace
