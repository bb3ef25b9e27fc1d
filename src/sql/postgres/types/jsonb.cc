#include "sql/postgres/types/jsonb.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {
namespace {

bool IsJsonContainer(std::string_view json) { return KindOfJsonb(json) >= JsonbKind::kArray; }

// Equal scalars have the same.
std::string_view ScalarIdentity(std::string_view jsonb) {
  return KindOfJsonb(jsonb) == JsonbKind::kNumber ? TrimNumeric(jsonb) : jsonb;
}

// At the top alone, an array contains a scalar that is one of its elements.
bool HoldsJsonScalar(std::string_view outer, std::string_view scalar) {
  if (KindOfJsonb(outer) != JsonbKind::kArray)
    return ScalarIdentity(outer) == ScalarIdentity(scalar);
  for (JsonItems items(outer); items.Next();) {
    if (ScalarIdentity(items.value()) == ScalarIdentity(scalar)) return true;
  }
  return false;
}

class Containment {
 public:
  explicit Containment(const StopSignal* stop) : stop_(stop) {}

  Result<bool> Holds(std::string_view outer, std::string_view inner) {
    constexpr std::size_t kUncheckedBytesMax = std::size_t{64} << 10;
    unchecked_bytes_ += outer.size() + inner.size();
    if (stop_ != nullptr && unchecked_bytes_ > kUncheckedBytesMax) {
      unchecked_bytes_ = 0;
      WINNOW_TRY(stop_->Check());
    }
    const JsonbKind kind = KindOfJsonb(outer);
    if (kind != KindOfJsonb(inner)) return false;
    if (kind == JsonbKind::kObject) return ObjectHolds(outer, inner);
    if (kind == JsonbKind::kArray) return ArrayHolds(outer, inner);
    return ScalarIdentity(outer) == ScalarIdentity(inner);
  }

 private:
  // Both have their keys in order.
  Result<bool> ObjectHolds(std::string_view outer, std::string_view inner) {
    JsonItems offered(outer);
    for (JsonItems wanted(inner); wanted.Next();) {
      do {
        if (!offered.Next()) return false;
      } while (offered.key() != wanted.key());
      WINNOW_ASSIGN(const bool holds, Holds(offered.value(), wanted.value()));
      if (!holds) return false;
    }
    return true;
  }

  Result<bool> ArrayHolds(std::string_view outer, std::string_view inner) {
    std::vector<std::string_view> scalars, containers;
    for (JsonItems items(outer); items.Next();) {
      (IsJsonContainer(items.value()) ? containers : scalars)
          .push_back(ScalarIdentity(items.value()));
    }
    std::ranges::sort(scalars);
    for (JsonItems items(inner); items.Next();) {
      const std::string_view wanted = items.value();
      if (IsJsonContainer(wanted)) {
        WINNOW_ASSIGN(const bool is_found, AnyHolds(containers, wanted));
        if (!is_found) return false;
      } else if (!std::ranges::binary_search(scalars, ScalarIdentity(wanted))) {
        return false;
      }
    }
    return true;
  }

  Result<bool> AnyHolds(std::span<const std::string_view> containers, std::string_view inner) {
    for (const std::string_view outer : containers) {
      WINNOW_ASSIGN(const bool holds, Holds(outer, inner));
      if (holds) return true;
    }
    return false;
  }

  const StopSignal* stop_;
  std::size_t unchecked_bytes_ = 0;
};

// Copies strings, numbers and words from the front of `rest`, up to a bracket, a comma or a colon.
void CopyJsonScalar(std::string_view& rest, std::string& out) {
  std::size_t size = 0;
  if (rest.starts_with('"')) {
    for (size = 1; size < rest.size() && rest[size] != '"';) size += rest[size] == '\\' ? 2 : 1;
    ++size;
  } else {
    size = rest.find_first_of("{}[],:");
  }
  size = std::min(size, rest.size());
  out += rest.substr(0, size);
  rest.remove_prefix(size);
}

}  // namespace

JsonbKind KindOfJsonb(std::string_view json) {
  switch (json.empty() ? 'n' : json[0]) {
    case 'n':
      return JsonbKind::kNull;
    case '"':
      return JsonbKind::kString;
    case 't':
    case 'f':
      return JsonbKind::kBool;
    case '[':
      return JsonbKind::kArray;
    case '{':
      return JsonbKind::kObject;
    default:
      return JsonbKind::kNumber;
  }
}

std::string_view JsonbKindName(JsonbKind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"null", "string", "number", "boolean", "array", "object"});
  return kNames[static_cast<std::size_t>(kind)];
}

std::size_t CountJsonItems(std::string_view json) {
  std::size_t count = 0;
  for (JsonItems items(json); items.Next();) ++count;
  return count;
}

void AppendJsonbString(std::string_view text, std::string& out) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t", kNames = "\"\\bfnrt";
  out += '"';
  for (;; text.remove_prefix(1)) {
    out += codec::TakeWhile(text, [](char c) { return c != '"' && c != '\\' && (c & 0xe0) != 0; });
    if (text.empty()) break;
    if (const std::size_t at = kNamed.find(text[0]); at != std::string_view::npos) {
      out += {'\\', kNames[at]};
    } else {
      out += fmt::format("\\u{:04x}", +text[0]);
    }
  }
  out += '"';
}

void AppendJsonb(std::string_view jsonb, std::string& out) {
  for (CopyJsonScalar(jsonb, out); !jsonb.empty(); CopyJsonScalar(jsonb, out)) {
    out += jsonb[0];
    if (jsonb[0] == ',' || jsonb[0] == ':') out += ' ';
    jsonb.remove_prefix(1);
  }
}

void AppendPrettyJsonb(std::string_view jsonb, std::string& out) {
  std::size_t depth = 0;
  const auto break_line = [&] { out.append(1, '\n').append(4 * depth, ' '); };
  for (CopyJsonScalar(jsonb, out); !jsonb.empty(); CopyJsonScalar(jsonb, out)) {
    if (out.size() > kValueBytesMax) return;
    const char mark = jsonb[0];
    jsonb.remove_prefix(1);
    if (mark == ']' || mark == '}') {
      --depth;
      break_line();
    }
    out += mark;
    if (mark == ':') out += ' ';
    if (mark == ',') break_line();
    if (mark == '[' || mark == '{') {
      ++depth;
      if (!jsonb.starts_with(']') && !jsonb.starts_with('}')) break_line();
    }
  }
}

Result<bool> JsonbContains(std::string_view outer, std::string_view inner, const StopSignal* stop) {
  if (!IsJsonContainer(inner)) return HoldsJsonScalar(outer, inner);
  return Containment(stop).Holds(outer, inner);
}

bool JsonbHasKey(std::string_view jsonb, std::string_view key) {
  std::string scratch;
  if (KindOfJsonb(jsonb) == JsonbKind::kObject) return JsonMember(jsonb, key, scratch).has_value();
  AppendJsonbString(key, scratch);
  return HoldsJsonScalar(jsonb, scratch);
}

}  // namespace winnow::pg
