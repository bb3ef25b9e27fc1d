// json and jsonb from text. ParseJson() will not do: it refuses numbers that a double cannot hold.
#include <algorithm>
#include <vector>

#include "sql/postgres/types/jsonb.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {
namespace codec {
namespace {

constexpr bool IsJsonSpace(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r';
}

constexpr bool IsJsonWordLetter(char letter) {
  return IsLetter(letter) || IsDigit(letter) || letter == '_' || (letter & 0x80) != 0;
}

Failure BadJson(std::string detail) {
  return Raise(Diagnosis{"22P02", std::move(detail)}, "invalid input syntax for type json");
}

// Takes as much as may be a number, and says whether it is one.
bool TakeJsonNumber(std::string_view& rest) {
  Take(rest, '-');
  bool is_valid = Take(rest, '0') || !TakeWhile(rest, IsDigit).empty();
  if (Take(rest, '.')) is_valid &= !TakeWhile(rest, IsDigit).empty();
  if (Take(rest, 'e') || Take(rest, 'E')) {
    TakeSign(rest);
    is_valid &= !TakeWhile(rest, IsDigit).empty();
  }
  return TakeWhile(rest, IsJsonWordLetter).empty() && is_valid;
}

// Takes what follows \u.
Result<int> TakeJsonCodeUnit(std::string_view& rest) {
  int unit = 0;
  for (int count = 0; count < 4; ++count, rest.remove_prefix(1)) {
    if (rest.empty() || HexValue(rest[0]) > 15) {
      return BadJson(R"("\u" must be followed by four hexadecimal digits.)");
    }
    unit = unit << 4 | HexValue(rest[0]);
  }
  return unit;
}

class JsonReader {
 public:
  JsonReader(std::string_view text, bool is_jsonb) : rest_(text), is_jsonb_(is_jsonb) {
    out_.reserve(text.size());
  }

  Result<Value> Read() {
    WINNOW_TRY(Advance());
    WINNOW_TRY(CopyValue(0));
    if (!token_.empty()) return Expected("end of input");
    return Value::OfBytes(Type::kJson, std::move(out_));
  }

 private:
  struct Member {
    std::string key;
    std::size_t begin;  // In `out_`.
    std::size_t size;
  };

  [[nodiscard]] Failure Expected(std::string_view what) const {
    if (token_.empty()) return BadJson("The input string ended unexpectedly.");
    return BadJson(fmt::format("Expected {}, but found \"{}\".", what, token_));
  }

  // Takes what follows a backslash.
  Result<void> TakeEscape() {
    if (!Take(rest_, 'u')) {
      if (std::string_view("\"\\/bfnrt").find(rest_[0]) == std::string_view::npos) {
        return BadJson(
            fmt::format(R"(Escape sequence "\{}" is invalid.)", FirstCharacters(rest_, 1)));
      }
      rest_.remove_prefix(1);
      return {};
    }
    WINNOW_ASSIGN(int unit, TakeJsonCodeUnit(rest_));
    if (unit == 0 && is_jsonb_) {
      return Raise(Diagnosis{"22P05", R"(\u0000 cannot be converted to text.)"},
                   "unsupported Unicode escape sequence");
    }
    if (unit >> 11 != 0xd800 >> 11) return {};
    if (unit < 0xdc00 && Take(rest_, '\\') && Take(rest_, 'u')) {
      WINNOW_ASSIGN(unit, TakeJsonCodeUnit(rest_));
      if (unit >> 10 == 0xdc00 >> 10) return {};
    }
    return BadJson("Unicode low surrogate must follow a high surrogate.");
  }

  // Takes what follows the opening quote, and says whether there is a closing one.
  Result<bool> TakeString() {
    for (;;) {
      TakeWhile(rest_, [](char c) { return c != '"' && c != '\\' && (c & 0xe0) != 0; });
      if (Take(rest_, '"')) return true;
      const bool is_escape = Take(rest_, '\\');
      if (rest_.empty()) return false;
      if (!is_escape) {
        return BadJson(fmt::format("Character with value 0x{:02x} must be escaped.", +rest_[0]));
      }
      WINNOW_TRY(TakeEscape());
    }
  }

  // Moves to the next token, which is empty at the end.
  Result<void> Advance() {
    TakeWhile(rest_, IsJsonSpace);
    token_ = rest_;
    if (rest_.empty()) return {};
    bool is_valid = false;
    if (Take(rest_, '"')) {
      WINNOW_ASSIGN(is_valid, TakeString());
    } else if (rest_[0] == '-' || IsDigit(rest_[0])) {
      is_valid = TakeJsonNumber(rest_);
    } else if (const std::string_view word = TakeWhile(rest_, IsJsonWordLetter); !word.empty()) {
      is_valid = word == "true" || word == "false" || word == "null";
    } else {
      is_valid = std::string_view("{}[],:").find(rest_[0]) != std::string_view::npos;
      rest_.remove_prefix(1);
    }
    token_.remove_suffix(rest_.size());
    if (!is_valid) return BadJson(fmt::format("Token \"{}\" is invalid.", token_));
    return {};
  }

  Result<void> CopyToken() {
    if (is_jsonb_ && token_[0] == '"' && token_.find('\\') != std::string_view::npos) {
      AppendJsonbString(JsonString(token_, scratch_), out_);
    } else if (is_jsonb_ && (token_[0] == '-' || IsDigit(token_[0]))) {
      WINNOW_ASSIGN(const std::string number, ParseNumeric(token_));
      out_ += number;
    } else {
      out_ += token_;
    }
    if (out_.size() > kValueBytesMax) {
      return Raise("54000", "JSON size exceeds the maximum allowed ({} bytes)", kValueBytesMax);
    }
    return Advance();
  }

  Result<void> CopyValue(std::size_t depth) {
    if (token_ == "[" || token_ == "{") {
      if (depth == kJsonDepthMax) {
        return Raise("54001", "JSON is nested deeper than the limit of {}", kJsonDepthMax);
      }
      return token_ == "[" ? CopyArray(depth + 1) : CopyObject(depth + 1);
    }
    if (token_.empty() || token_ == "]" || token_ == "}" || token_ == "," || token_ == ":") {
      return Expected("JSON value");
    }
    return CopyToken();
  }

  Result<void> CopyArray(std::size_t depth) {
    WINNOW_TRY(CopyToken());
    if (token_ != "]") WINNOW_TRY(CopyValue(depth));
    while (token_ == ",") {
      WINNOW_TRY(CopyToken());
      WINNOW_TRY(CopyValue(depth));
    }
    if (token_ != "]") return Expected(R"("," or "]")");
    return CopyToken();
  }

  Result<void> CopyObject(std::size_t depth) {
    WINNOW_TRY(CopyToken());
    if (token_ == "}") return CopyToken();
    if (!token_.starts_with('"')) return Expected(R"(string or "}")");
    std::vector<Member> members;
    for (;;) {
      if (is_jsonb_) members.push_back({std::string(JsonString(token_, scratch_)), out_.size(), 0});
      WINNOW_TRY(CopyToken());
      if (token_ != ":") return Expected(R"(":")");
      WINNOW_TRY(CopyToken());
      WINNOW_TRY(CopyValue(depth));
      if (is_jsonb_) members.back().size = out_.size() - members.back().begin;
      if (token_ != ",") break;
      WINNOW_TRY(CopyToken());
      if (!token_.starts_with('"')) return Expected("string");
    }
    if (token_ != "}") return Expected(R"("," or "}")");
    if (members.size() > 1) SortMembers(members);
    return CopyToken();
  }

  // They are the last that was written. Of those with one key, the last stays.
  void SortMembers(std::vector<Member>& members) {
    const std::size_t begin = members[0].begin;
    std::ranges::stable_sort(members, JsonbKeyPrecedes, &Member::key);
    scratch_.assign(out_, begin);
    out_.resize(begin);
    for (std::size_t at = 0; at < members.size(); ++at) {
      if (at + 1 < members.size() && members[at].key == members[at + 1].key) continue;
      if (out_.size() > begin) out_ += ',';
      out_.append(scratch_, members[at].begin - begin, members[at].size);
    }
  }

  std::string_view rest_;
  bool is_jsonb_;
  std::string_view token_;
  std::string out_;
  std::string scratch_;
};

}  // namespace
}  // namespace codec

Result<Value> ToJson(std::string_view text) { return codec::JsonReader(text, false).Read(); }

Result<Value> ToJsonb(std::string_view text) { return codec::JsonReader(text, true).Read(); }

}  // namespace winnow::pg
