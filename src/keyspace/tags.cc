#include "keyspace/tags.h"

#include <algorithm>

#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/kernel.h"
#include "keyspace/glob.h"

namespace winnow::keyspace {
namespace {

constexpr std::int64_t kIsList = std::int64_t{1} << 62;
// With more, nearly every signature would pass.
constexpr std::size_t kSignedTagsMax = 16;

std::string_view WithoutSpaces(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool IsBare(std::string_view text, char separator) {
  return text.find(separator) == std::string_view::npos &&
         WithoutSpaces(text).size() == text.size();
}

// Whether test(tag) holds for any.
template <class Test>
bool AnyTag(std::string_view text, char separator, const Test& test) {
  for (std::size_t begin = 0, end = 0; end < text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    const std::string_view tag = WithoutSpaces(text.substr(begin, end - begin));
    if (!tag.empty() && test(tag)) return true;
  }
  return false;
}

std::int64_t BitsOf(std::string_view tag) {
  std::string folded;
  AppendFolded(tag, folded);
  const std::uint64_t hash = Hash(AsBytes(folded));
  return std::int64_t{1} << (hash % 62) | std::int64_t{1} << ((hash >> 32) % 62);
}

// Its arguments are the text, the separator, the number of whole tags, those, and the patterns.
std::unique_ptr<Kernel> MakeHasTag(const Expression& call) {
  const auto before = [collation = call.collation](std::string_view a, std::string_view b) {
    return CompareStrings(a, b, collation) < 0;
  };
  std::vector<std::string_view> whole;
  const auto fold = [folds = call.collation != Collation::kBinary](std::string_view text) {
    std::string folded;
    folds ? AppendFolded(text, folded) : void(folded = text);
    return folded;
  };
  std::vector<std::string> patterns;
  for (const Expression& tag : std::span(call.arguments).subspan(3)) {
    const bool is_whole = std::ssize(whole) < call.arguments[2].constant.integer();
    is_whole ? whole.push_back(tag.constant.bytes())
             : patterns.push_back(fold(tag.constant.bytes()));
  }
  std::ranges::sort(whole, before);
  const auto is_wanted = [=](std::string_view tag) {
    if (std::ranges::binary_search(whole, tag, before)) return true;
    const std::string folded = patterns.empty() ? "" : fold(tag);
    return std::ranges::any_of(patterns, [&](const auto& one) { return MatchesGlob(one, folded); });
  };
  const char separator = call.arguments[1].constant.bytes()[0];
  return RowKernel([is_wanted, separator](Operands in, std::size_t row, Batch& out) {
    out.integers[row] = AnyTag(in[0].bytes(row), separator, is_wanted);
  });
}

// Its arguments are the signature, and the bits of each tag.
std::unique_ptr<Kernel> MakeMayHaveTag(const Expression& call) {
  return BatchKernel([tags = std::span(call.arguments).subspan(1)](Operands in, Batch& out) {
    std::ranges::fill(out.integers, 0);
    for (const Expression& tag : tags) {
      const std::int64_t bits = tag.constant.integer();
      for (std::size_t row = 0; row < out.size(); ++row) {
        out.integers[row] |= (in[0].integer(row) & bits) == bits;
      }
    }
  });
}

constexpr Function kHasTag = {
    .name = "has tag", .result = Type::kBool, .make_kernel = MakeHasTag, .operands_max = 1};
constexpr Function kMayHaveTag = {.name = "may have tag",
                                  .result = Type::kBool,
                                  .make_kernel = MakeMayHaveTag,
                                  .operands_max = 1};

Expression TextConstant(std::string text) {
  return Expression::Constant(Value::String(std::move(text)));
}

// The conditions that a list of tags must meet, the cheapest first.
Result<Expression> ListHas(const Field& field, const WantedTags& wanted, Collation collation) {
  const Expression signature = Expression::Input(field.signature_column, Type::kInt);
  std::vector<Expression> terms;
  if (wanted.patterns.empty()) {
    WINNOW_ASSIGN(terms.emplace_back(), build::Compare(Comparison::kGreater, signature,
                                                       Expression::Constant(Value::Int(0))));
  }
  if (wanted.patterns.empty() && wanted.whole.size() <= kSignedTagsMax) {
    std::vector<Expression> bits = {signature};
    for (const std::string& tag : wanted.whole)
      bits.push_back(Expression::Constant(Value::Int(BitsOf(tag))));
    WINNOW_ASSIGN(terms.emplace_back(), build::Finish(build::CallOf(kMayHaveTag, std::move(bits))));
  }
  std::vector<Expression> arguments = {Expression::Input(field.column, Type::kString),
                                       TextConstant({field.separator}),
                                       Expression::Constant(Value::Int(std::ssize(wanted.whole)))};
  for (const std::string& tag : wanted.whole) arguments.push_back(TextConstant(tag));
  for (const std::string& pattern : wanted.patterns) arguments.push_back(TextConstant(pattern));
  WINNOW_ASSIGN(terms.emplace_back(),
                build::Finish(build::CallOf(kHasTag, std::move(arguments), collation)));
  return build::And(std::move(terms));
}

}  // namespace

std::int64_t SignatureOf(std::string_view text, char separator) {
  if (IsBare(text, separator)) return 0;
  std::int64_t signature = kIsList;
  AnyTag(text, separator, [&](std::string_view tag) {
    signature |= BitsOf(tag);
    return false;
  });
  return signature;
}

Result<Expression> HasTag(const Field& field, const WantedTags& wanted) {
  const Collation collation = field.is_case_sensitive ? Collation::kBinary : Collation::kIgnoreCase;
  std::vector<Expression> bare;
  for (const std::string& tag : wanted.whole) {
    if (IsBare(tag, field.separator)) bare.push_back(TextConstant(tag));
  }
  std::vector<Expression> ways;
  if (!bare.empty()) {
    WINNOW_ASSIGN(ways.emplace_back(), build::In(Expression::Input(field.column, Type::kString),
                                                 std::move(bare), collation));
  }
  WINNOW_ASSIGN(ways.emplace_back(), ListHas(field, wanted, collation));
  return build::Or(std::move(ways));
}

}  // namespace winnow::keyspace
