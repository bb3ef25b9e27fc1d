#include "text/unicode.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <array>
#include <new>

namespace winnow {
namespace {

// ICU's data is linked in, so it fails only for lack of memory.
void CheckIcu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw std::bad_alloc();
}

const icu::Normalizer2& NormalizerOf(const icu::Normalizer2* (*get)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = get(status);
  CheckIcu(status);
  return *normalizer;
}

icu::UnicodeString Normalized(const icu::Normalizer2* (*get)(UErrorCode&),
                              const icu::UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString normalized = NormalizerOf(get).normalize(text, status);
  CheckIcu(status);
  return normalized;
}

bool IsCombining(UChar32 code) { return (U_GET_GC_MASK(code) & U_GC_M_MASK) != 0; }

bool IsAccentOf(UChar32 base, UChar32 mark) {
  if (u_charType(mark) != U_NON_SPACING_MARK) return false;
  if (base == U'е') return mark == 0x308;
  UErrorCode status = U_ZERO_ERROR;
  const UScriptCode script = uscript_getScript(base, &status);
  return script == USCRIPT_LATIN || script == USCRIPT_GREEK || script == USCRIPT_HEBREW ||
         script == USCRIPT_ARABIC;
}

// For the letters that Unicode does not decompose.
UChar32 WithoutStroke(UChar32 code) {
  constexpr std::u32string_view kStruck = U"øđħıłŧ";
  constexpr std::string_view kPlain = "odhilt";
  const std::size_t at = kStruck.find(static_cast<char32_t>(code));
  return at == std::u32string_view::npos ? code : kPlain[at];
}

icu::UnicodeString WithoutAccents(const icu::UnicodeString& text) {
  const icu::UnicodeString apart = Normalized(icu::Normalizer2::getNFDInstance, text);
  icu::UnicodeString kept;
  UChar32 base = ' ';
  for (std::int32_t at = 0; at < apart.length(); at = apart.moveIndex32(at, 1)) {
    const UChar32 code = apart.char32At(at);
    if (!IsCombining(code)) base = code;
    if (!IsAccentOf(base, code)) kept.append(WithoutStroke(code));
  }
  return Normalized(icu::Normalizer2::getNFCInstance, kept);
}

}  // namespace

CharacterKind KindOfCharacter(char32_t code) {
  const auto character = static_cast<UChar32>(code);
  if (IsCombining(character)) return CharacterKind::kMark;
  if ((U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_N_MASK)) == 0) {
    return CharacterKind::kSeparator;
  }
  for (const UScriptCode script :
       {USCRIPT_HAN, USCRIPT_HIRAGANA, USCRIPT_KATAKANA, USCRIPT_HANGUL, USCRIPT_BOPOMOFO}) {
    if (uscript_hasScript(character, script) != 0) return CharacterKind::kIdeograph;
  }
  return CharacterKind::kLetter;
}

bool JoinsPreviousCharacter(char32_t code) {
  const auto character = static_cast<UChar32>(code);
  if (CharacterStandsApart(code)) return false;
  return IsCombining(character) ||
         NormalizerOf(icu::Normalizer2::getNFKCCasefoldInstance).hasBoundaryBefore(character) == 0;
}

bool CharacterStandsApart(char32_t code) {
  constexpr char32_t kZeroWidthSpace = 0x200b;  // It folds to nothing.
  const auto character = static_cast<UChar32>(code);
  return code == kZeroWidthSpace ||
         (U_GET_GC_MASK(character) & (U_GC_SO_MASK | U_GC_SC_MASK)) != 0 ||
         u_getIntPropertyValue(character, UCHAR_DECOMPOSITION_TYPE) == U_DT_FRACTION;
}

std::u32string FoldCharacters(std::u32string_view characters, bool keeps_accents) {
  icu::UnicodeString text;
  for (const char32_t code : characters) text.append(static_cast<UChar32>(code));
  text = Normalized(icu::Normalizer2::getNFKCCasefoldInstance, text);
  if (!keeps_accents) text = WithoutAccents(text);
  std::u32string folded;
  for (std::int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    folded += static_cast<char32_t>(text.char32At(at));
  }
  return folded;
}

std::uint32_t UnicodeVersion() {
  std::array<std::uint8_t, U_MAX_VERSION_LENGTH> version{};
  u_getUnicodeVersion(version.data());
  return 100U * version[0] + version[1];
}

}  // namespace winnow
