// Stands in for ICU and Snowball in the cross-build, which has neither. Its tests use only ASCII
// text and no stemmer, and anything else ends them.
#include <cstdlib>

#include "text/stemmer.h"
#include "text/unicode.h"

namespace winnow {

CharacterKind KindOfCharacter(char32_t /*code*/) { std::abort(); }
bool JoinsPreviousCharacter(char32_t /*code*/) { std::abort(); }
bool CharacterStandsApart(char32_t /*code*/) { std::abort(); }
std::u32string FoldCharacters(std::u32string_view /*characters*/, bool /*keeps_accents*/) {
  std::abort();
}
std::uint32_t UnicodeVersion() { return 0; }

Result<Stemmer> Stemmer::Open(const std::string& /*name*/) { std::abort(); }
std::string_view Stemmer::Stem(std::string_view /*word*/) { std::abort(); }
void Stemmer::Close::operator()(sb_stemmer* /*stemmer*/) const { std::abort(); }

}  // namespace winnow
