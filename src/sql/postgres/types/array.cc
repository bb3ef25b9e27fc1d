#include "sql/postgres/types/array.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

constexpr std::uint32_t kNullElement = 1U << 31;

template <class T>
void AppendHeld(T number, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

// Bytes that are no array read as some array, and never out of bounds.
ArrayView::ArrayView(SqlType type, std::string_view bytes)
    : holding_(HoldingOf(HeldAs(ElementOf(type)))) {
  std::uint32_t count = 0;
  if (bytes.size() < sizeof count) return;
  std::memcpy(&count, bytes.data() + bytes.size() - sizeof count, sizeof count);
  if (count >= bytes.size() / sizeof count) return;
  size_ = count;
  elements_ = bytes.substr(0, bytes.size() - (size_ + 1) * sizeof count);
  ends_ = bytes.data() + elements_.size();
}

std::uint32_t ArrayView::EndOf(std::size_t index) const {
  std::uint32_t end = 0;
  std::memcpy(&end, ends_ + index * sizeof end, sizeof end);
  return end;
}

Datum ArrayView::operator[](std::size_t index) const {
  const std::uint32_t end = EndOf(index);
  const std::uint32_t begin = index == 0 ? 0 : EndOf(index - 1) & ~kNullElement;
  if (end > elements_.size() || begin > end) return {};
  if (holding_ == Holding::kBytes) return {false, 0, 0, elements_.substr(begin, end - begin)};
  std::int64_t number = 0;
  if (end - begin != sizeof number) return {};
  std::memcpy(&number, elements_.data() + begin, sizeof number);
  if (holding_ == Holding::kInteger) return {false, number};
  return {false, 0, std::bit_cast<double>(number)};
}

void ArrayBuilder::Add(const Datum& element) {
  if (size() >= kArrayElementsMax || bytes() + element.bytes.size() > kValueBytesMax) {
    is_too_large_ = true;
  }
  if (is_too_large_) return;
  if (element.is_null) {
    return ends_.push_back(static_cast<std::uint32_t>(elements_.size()) | kNullElement);
  }
  if (holding_ == Holding::kInteger) {
    AppendHeld(element.integer, elements_);
  } else if (holding_ == Holding::kReal) {
    AppendHeld(element.real, elements_);
  } else {
    elements_ += element.bytes;
  }
  ends_.push_back(static_cast<std::uint32_t>(elements_.size()));
}

Result<Value> ArrayBuilder::Finish() {
  std::string held = std::exchange(elements_, {});
  const std::vector<std::uint32_t> ends = std::exchange(ends_, {});
  if (std::exchange(is_too_large_, false)) {
    return Raise("54000", "array size exceeds the maximum allowed ({})",
                 ends.size() >= kArrayElementsMax ? kArrayElementsMax : kValueBytesMax);
  }
  held += AsText(AsBytes(ends));
  AppendHeld(static_cast<std::uint32_t>(ends.size()), held);
  return Value::String(std::move(held));
}

}  // namespace winnow::pg
