// The format is, big-endian: u32 count | items, each operator before its operands, the right first.
//   A lexeme:    1 | u8 weights | u8 is a prefix | its bytes | 0
//   An operator: 2 | u8 1 to 4, for NOT, AND, OR and a phrase | for a phrase, u16 distance
#include <algorithm>

#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/text_search.h"

namespace winnow::pg {
namespace codec {
namespace {

using TsKind = TsQuery::Kind;

constexpr char kLexemeItem = 1, kOperatorItem = 2;
constexpr std::size_t kTsQueryItemsMax = 65'536;

Failure TsQueryTooDeep() {
  return Raise("54001", "tsquery is nested deeper than the limit of {}", kTsQueryDepthMax);
}

Failure TsQueryTooLong() {
  return Raise("54000", "tsquery has more than {} operands and operators", kTsQueryItemsMax);
}

std::size_t DepthOf(const TsQuery& query) {
  std::size_t deepest = 0;
  for (const TsQuery& child : query.children) deepest = std::max(deepest, DepthOf(child));
  return deepest + 1;
}

// How tightly it binds.
int PriorityOf(TsKind kind) {
  return kind == TsKind::kOr ? 1 : kind == TsKind::kAnd ? 2 : kind == TsKind::kPhrase ? 3 : 4;
}

class TsQueryParser {
 public:
  explicit TsQueryParser(std::string_view text) : text_(text), rest_(text) {}

  Result<TsQuery> Parse() {
    if (Trim(rest_).empty()) return TsQuery{};
    WINNOW_ASSIGN(TsQuery query, TakeOperations(1, 1));
    if (!rest_.empty()) return BadSyntax();
    return query;
  }

 private:
  [[nodiscard]] Failure BadSyntax() const {
    return Raise("42601", "syntax error in tsquery: \"{}\"", text_);
  }

  // With operators of that priority or more.
  Result<TsQuery> TakeOperations(int priority, std::size_t depth) {
    WINNOW_ASSIGN(TsQuery query, TakeOperand(depth));
    for (;;) {
      SkipSpaces(rest_);
      const char mark = rest_.empty() ? '\0' : rest_[0];
      if (mark != '|' && mark != '&' && mark != '<') return query;
      const TsKind kind = mark == '|' ? TsKind::kOr : mark == '&' ? TsKind::kAnd : TsKind::kPhrase;
      if (PriorityOf(kind) < priority) return query;
      rest_.remove_prefix(1);
      std::uint16_t distance = 1;
      if (kind == TsKind::kPhrase) {
        WINNOW_ASSIGN(distance, TakeDistance());
      }
      WINNOW_ASSIGN(TsQuery right, TakeOperations(PriorityOf(kind) + 1, depth + 1));
      WINNOW_ASSIGN(query, JoinTsQueries(kind, std::move(query), std::move(right), distance));
    }
  }

  // What follows the < of <-> or of <2>.
  Result<std::uint16_t> TakeDistance() {
    const std::string_view digits = Take(rest_, '-') ? "1" : TakeWhile(rest_, IsDigit);
    const std::size_t distance = SaturatedNumber(digits);
    if (distance > kPhraseDistanceMax) {
      return Raise("22023",
                   "distance in phrase operator must be an integer value between zero and {} "
                   "inclusive",
                   kPhraseDistanceMax);
    }
    if (digits.empty() || !Take(rest_, '>')) return BadSyntax();
    return static_cast<std::uint16_t>(distance);
  }

  Result<TsQuery> TakeOperand(std::size_t depth) {
    if (depth > kTsQueryDepthMax) return TsQueryTooDeep();
    if (++operands_ > kTsQueryItemsMax) return TsQueryTooLong();
    SkipSpaces(rest_);
    if (Take(rest_, '!')) {
      WINNOW_ASSIGN(TsQuery operand, TakeOperand(depth + 1));
      TsQuery negation = {TsKind::kNot};
      negation.children.push_back(std::move(operand));
      return negation;
    }
    if (!Take(rest_, '(')) return TakeWord();
    Result<TsQuery> inner = TakeOperations(1, depth + 1);
    if (inner && !Take(rest_, ')')) return BadSyntax();
    return inner;
  }

  Result<TsQuery> TakeWord() {
    if (rest_.empty()) return Raise("42601", "no operand in tsquery: \"{}\"", text_);
    if (rest_[0] == ':') return BadSyntax();
    TsQuery word = {TsKind::kLexeme};
    WINNOW_ASSIGN(word.lexeme, TakeLexeme(TypeId::kTsquery, rest_, text_));
    if (!Take(rest_, ':')) return word;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const std::size_t mark = std::string_view("dcba*").find(FoldCase(rest_[0]));
      if (mark == std::string_view::npos) break;
      if (rest_[0] == '*') {
        word.is_prefix = true;
      } else {
        word.weights |= static_cast<std::uint8_t>(1 << mark);
      }
    }
    return word;
  }

  std::string_view text_;
  std::string_view rest_;
  std::size_t operands_ = 0;
};

Result<void> PutTsItems(const TsQuery& query, std::size_t depth, std::uint32_t& count,
                        std::string& out) {
  if (depth > kTsQueryDepthMax) return TsQueryTooDeep();
  if (++count > kTsQueryItemsMax) return TsQueryTooLong();
  if (query.kind == TsKind::kLexeme) {
    if (query.lexeme.size() > kLexemeBytesMax) {
      return Raise("54000", "word is too long in tsquery: \"{}\"", query.lexeme);
    }
    out += {kLexemeItem, static_cast<char>(query.weights), static_cast<char>(query.is_prefix)};
    out.append(query.lexeme, 0, query.lexeme.find('\0')).push_back('\0');
    return {};
  }
  out += {kOperatorItem, static_cast<char>(static_cast<int>(query.kind) - 1)};
  if (query.kind == TsKind::kPhrase) Put(query.distance, out);
  for (auto child = query.children.rbegin(); child != query.children.rend(); ++child) {
    WINNOW_TRY(PutTsItems(*child, depth + 1, count, out));
  }
  return {};
}

// `left` is how many items are still to come.
Result<void> GetTsItems(BinaryReader& in, std::size_t depth, std::uint32_t& left, TsQuery& query) {
  const auto malformed = [] { return Raise("22P03", "malformed tsquery"); };
  if (depth > kTsQueryDepthMax) return TsQueryTooDeep();
  if (left-- == 0) return malformed();
  const char item = in.Get<char>();
  const auto code = in.Get<std::uint8_t>();
  if (item == kLexemeItem && code < 16) {
    query.kind = TsKind::kLexeme;
    query.weights = code;
    query.is_prefix = in.Get<char>() != 0;
    query.lexeme = in.TakeTerminated();
    return CheckText(query.lexeme);
  }
  if (item != kOperatorItem || code < 1 || code > 4) return malformed();
  query.kind = static_cast<TsKind>(code + 1);
  if (query.kind == TsKind::kPhrase) query.distance = in.Get<std::uint16_t>();
  if (query.distance > kPhraseDistanceMax) return malformed();
  query.children.resize(query.kind == TsKind::kNot ? 1 : 2);
  for (auto child = query.children.rbegin(); child != query.children.rend(); ++child) {
    WINNOW_TRY(GetTsItems(in, depth + 1, left, *child));
  }
  return {};
}

Result<TsQuery> GetTsQuery(BinaryReader& in) {
  TsQuery query;
  auto left = in.Get<std::uint32_t>();
  if (left > kTsQueryItemsMax) return TsQueryTooLong();
  if (left > 0) WINNOW_TRY(GetTsItems(in, 1, left, query));
  return query;
}

// In brackets if it binds less tightly than `priority`.
void AppendTsOperand(const TsQuery& query, int priority, std::string& out) {
  const int own = PriorityOf(query.kind);
  if (own < priority) out += "( ";
  if (query.kind == TsKind::kLexeme) {
    AppendQuotedLexeme(query.lexeme, out);
    if (query.is_prefix || query.weights != 0) out += query.is_prefix ? ":*" : ":";
    for (int weight = 3; weight >= 0; --weight) {
      if ((query.weights >> weight & 1) != 0) out += "DCBA"[weight];
    }
  } else if (query.kind == TsKind::kNot) {
    out += '!';
    AppendTsOperand(query.children[0], own, out);
  } else if (query.kind != TsKind::kEmpty) {
    const bool is_phrase = query.kind == TsKind::kPhrase;
    AppendTsOperand(query.children[0], own, out);
    if (is_phrase) {
      out += query.distance == 1 ? " <-> " : fmt::format(" <{}> ", query.distance);
    } else {
      out += query.kind == TsKind::kAnd ? " & " : " | ";
    }
    AppendTsOperand(query.children[1], is_phrase ? own + 1 : own, out);
  }
  if (own < priority) out += " )";
}

}  // namespace

Result<Value> TsQueryOfBinary(BinaryReader& in) {
  WINNOW_ASSIGN(const TsQuery query, GetTsQuery(in));
  return PackTsQuery(query);
}

void AppendTsQueryText(std::string_view tsquery, std::string& out) {
  AppendTsOperand(UnpackTsQuery(tsquery), 0, out);
}

}  // namespace codec

Result<TsQuery> ParseTsQuery(std::string_view text) { return codec::TsQueryParser(text).Parse(); }

Result<TsQuery> JoinTsQueries(TsQuery::Kind kind, TsQuery left, TsQuery right,
                              std::uint16_t distance) {
  if (left.kind == TsQuery::Kind::kEmpty) return right;
  if (right.kind == TsQuery::Kind::kEmpty) return left;
  TsQuery joined = {.kind = kind, .distance = distance};
  joined.children.reserve(2);
  joined.children.push_back(std::move(left));
  joined.children.push_back(std::move(right));
  if (codec::DepthOf(joined) > kTsQueryDepthMax) return codec::TsQueryTooDeep();
  return joined;
}

Result<Value> PackTsQuery(const TsQuery& query) {
  std::uint32_t count = 0;
  std::string held(sizeof count, '\0');
  if (query.kind != TsQuery::Kind::kEmpty) WINNOW_TRY(codec::PutTsItems(query, 1, count, held));
  codec::PutAt(0, count, held);
  return Value::String(std::move(held));
}

TsQuery UnpackTsQuery(std::string_view bytes) {
  codec::BinaryReader in(bytes);
  Result<TsQuery> query = codec::GetTsQuery(in);
  return query ? std::move(*query) : TsQuery{};
}

}  // namespace winnow::pg
