#include <algorithm>
#include <optional>

#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg::codec {
namespace {

Failure ManyDimensions() { return Unsupported("an array of more than one dimension"); }
Failure OtherLowerBound() { return Unsupported("an array that does not start at 1"); }

constexpr bool IsArrayPunctuation(char letter) {
  return letter == '{' || letter == '}' || letter == ',' || letter == '"' || letter == '\\';
}

class ArrayParser {
 public:
  ArrayParser(SqlType type, std::string_view text, const Environment& environment)
      : element_(type.element()), text_(text), rest_(Trim(text)), environment_(environment) {}

  Result<Value> Parse() {
    WINNOW_ASSIGN(const std::optional<std::int64_t> declared, TakeBounds());
    if (!Take(rest_, '{')) {
      return Malformed(declared ? "Array contents must start with \"{\"."
                                : "Array value must start with \"{\" or dimension information.");
    }
    ArrayBuilder array(element_);
    SkipSpaces(rest_);
    if (rest_.starts_with('{')) return ManyDimensions();
    for (bool more = !Take(rest_, '}'); more; more = !Take(rest_, '}')) {
      if (array.size() > 0) Take(rest_, ',');
      WINNOW_ASSIGN(const Value element, TakeElement());
      array.Add(element);
      if (array.is_too_large()) return array.Finish();
    }
    if (declared && *declared != static_cast<std::int64_t>(array.size())) {
      return Malformed("Specified array dimensions do not match array contents.");
    }
    if (!rest_.empty()) return Malformed("Junk after closing right brace.");
    return array.Finish();
  }

 private:
  [[nodiscard]] Failure Malformed(std::string detail) const {
    return Raise(Diagnosis{"22P02", std::move(detail)},
                 fmt::format("malformed array literal: \"{}\"", text_));
  }

  [[nodiscard]] Failure Unexpected() const {
    if (rest_.empty()) return Malformed("Unexpected end of input.");
    return Malformed(fmt::format("Unexpected \"{}\" character.", rest_[0]));
  }

  // Takes [1:3]= or [3]=, and gives the count.
  Result<std::optional<std::int64_t>> TakeBounds() {
    if (!Take(rest_, '[')) return std::nullopt;
    if (TakeSign(rest_)) return OtherLowerBound();
    std::string_view upper = TakeWhile(rest_, IsDigit);
    if (upper.empty()) {
      return Malformed("\"[\" must introduce explicitly-specified array dimensions.");
    }
    if (Take(rest_, ':')) {
      if (SaturatedNumber(upper) != 1) return OtherLowerBound();
      upper = TakeWhile(rest_, IsDigit);
    }
    if (!Take(rest_, ']')) return Malformed("Missing \"]\" after array dimensions.");
    SkipSpaces(rest_);
    if (rest_.starts_with('[')) return ManyDimensions();
    if (!Take(rest_, '=')) return Malformed("Missing \"=\" after array dimensions.");
    SkipSpaces(rest_);
    return SaturatedNumber(upper);
  }

  // Takes a backslash and what follows it.
  bool TakeEscape() {
    if (!Take(rest_, '\\') || rest_.empty()) return false;
    word_ += rest_[0];
    rest_.remove_prefix(1);
    return true;
  }

  // It stops at a comma or the closing brace.
  Result<Value> TakeElement() {
    SkipSpaces(rest_);
    word_.clear();
    const bool is_quoted = Take(rest_, '"');
    std::size_t literal = 0;  // How much of the word lies before an escape's end.
    for (;; literal = word_.size()) {
      word_ += TakeWhile(rest_, [&](char letter) {
        return is_quoted ? letter != '"' && letter != '\\' : !IsArrayPunctuation(letter);
      });
      if (!TakeEscape()) break;
    }
    if (is_quoted) {
      Take(rest_, '"');
      SkipSpaces(rest_);
    } else {
      while (word_.size() > literal && IsSpace(word_.back())) word_.pop_back();
    }
    if (rest_.empty() || rest_[0] == '{' || (!is_quoted && word_.empty())) return Unexpected();
    if (rest_[0] != ',' && rest_[0] != '}') return Malformed("Incorrectly quoted array element.");
    if (!is_quoted && literal == 0 && SameWord(word_, "null")) return Value();
    return FromText(element_, word_, environment_);
  }

  SqlType element_;
  std::string_view text_;
  std::string_view rest_;
  const Environment& environment_;
  std::string word_;
};

Result<Value> Int2VectorOfText(std::string_view rest, const Environment& environment) {
  constexpr SqlType kElement = {TypeId::kInt2};
  ArrayBuilder array(kElement);
  for (SkipSpaces(rest); !rest.empty(); SkipSpaces(rest)) {
    const std::string_view word = TakeWhile(rest, [](char letter) { return !IsSpace(letter); });
    WINNOW_ASSIGN(const Value element, FromText(kElement, word, environment));
    array.Add(element);
  }
  return array.Finish();
}

void AppendArrayElement(std::string_view text, std::string& out) {
  const auto is_special = [](char letter) { return IsArrayPunctuation(letter) || IsSpace(letter); };
  if (!text.empty() && !SameWord(text, "null") && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') out += '\\';
    out += letter;
  }
  out += '"';
}

}  // namespace

Result<Value> ArrayOfText(SqlType type, std::string_view text, const Environment& environment) {
  if (!type.is_array) return Int2VectorOfText(text, environment);
  return ArrayParser(type, text, environment).Parse();
}

Result<Value> ArrayOfBinary(SqlType type, BinaryReader& in, const Environment& environment) {
  const SqlType element = ElementOf(type);
  const auto dimensions = in.Get<std::int32_t>();
  if (dimensions < 0) return Raise("22P03", "invalid number of dimensions: {}", dimensions);
  if (dimensions > 1) return ManyDimensions();
  if (in.Get<std::uint32_t>() > 1) return Raise("22P03", "invalid array flags");
  if (const auto oid = in.Get<Oid>(); oid != OidOf(element)) {
    const std::optional<SqlType> sent = TypeOfOid(oid);
    return Raise("42804", "binary data has array element type {} ({}) instead of expected {} ({})",
                 oid, sent ? NameOf(*sent) : "???", OidOf(element), NameOf(element));
  }
  ArrayBuilder array(element);
  if (dimensions == 0) return array.Finish();
  const auto count = in.Get<std::uint32_t>();
  if (in.Get<std::int32_t>() != (type.is_array ? 1 : 0) && count > 0) return OtherLowerBound();
  while (array.size() < count && !array.is_too_large()) {
    const auto size = in.Get<std::int32_t>();
    const std::string_view bytes = in.Take(size == -1 ? 0 : size);
    WINNOW_TRY(in.Check());
    WINNOW_ASSIGN(const Value value,
                  size == -1 ? Result<Value>(Value()) : FromBinary(element, bytes, environment));
    array.Add(value);
  }
  return array.Finish();
}

void AppendArrayText(SqlType type, std::string_view array, const Environment& environment,
                     std::string& out) {
  if (type.is_array) out += '{';
  const ArrayView elements(type, array);
  std::string text;
  for (std::size_t at = 0; at < elements.size(); ++at) {
    if (at > 0) out += type.is_array ? ',' : ' ';
    if (const Datum element = elements[at]; element.is_null) {
      out += "NULL";
    } else {
      text.clear();
      AppendText(ElementOf(type), element, environment, text);
      AppendArrayElement(text, out);
    }
  }
  if (type.is_array) out += '}';
}

Result<void> AppendArrayBinary(SqlType type, std::string_view array, std::string& out) {
  const ArrayView elements(type, array);
  Put<std::int32_t>(elements.empty() ? 0 : 1, out);
  const std::size_t has_nulls_at = out.size();
  Put<std::int32_t>(0, out);
  Put(OidOf(ElementOf(type)), out);
  if (elements.empty()) return {};
  Put(static_cast<std::int32_t>(elements.size()), out);
  Put<std::int32_t>(type.is_array ? 1 : 0, out);
  for (const Datum element : elements) {
    Put<std::int32_t>(-1, out);
    const std::size_t begin = out.size();
    if (element.is_null) {
      PutAt<std::int32_t>(has_nulls_at, 1, out);
    } else {
      WINNOW_TRY(AppendBinary(ElementOf(type), element, out));
      PutAt(begin - sizeof(std::int32_t), static_cast<std::int32_t>(out.size() - begin), out);
    }
  }
  return {};
}

}  // namespace winnow::pg::codec
