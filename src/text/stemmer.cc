#include "text/stemmer.h"

#include <libstemmer.h>

#include <algorithm>
#include <new>

#include "base/text.h"
#include "text/term_table.h"

namespace winnow {

Result<Stemmer> Stemmer::Open(const std::string& name) {
  std::string known;
  for (const char** each = sb_stemmer_list(); *each != nullptr; ++each) {
    if (name != *each) continue;
    sb_stemmer* stemmer = sb_stemmer_new(*each, "UTF_8");
    if (stemmer == nullptr) throw std::bad_alloc();
    return Stemmer(stemmer);
  }
  for (const char** each = sb_stemmer_list(); *each != nullptr; ++each) {
    known += known.empty() ? "" : ", ";
    known += *each;
  }
  return Fail(ErrorCode::kInvalidInput, "there is no stemmer '{}'; there are {}", Printable(name),
              known);
}

void Stemmer::Close::operator()(sb_stemmer* stemmer) const { sb_stemmer_delete(stemmer); }

std::string_view Stemmer::Stem(std::string_view word) {
  constexpr std::size_t kCachedMin = 64;
  constexpr std::size_t kCachedMax = 32768;
  if (misses_ >= std::max(kCachedMin, 2 * cache_.size()) && cache_.size() < kCachedMax) {
    cache_.assign(std::max(kCachedMin, 8 * cache_.size()), {});
  }
  if (cache_.empty()) return Compute(word);
  Remembered& slot = cache_[TermKey(word).hash & (cache_.size() - 1)];
  if (word == std::string_view(slot.both.data(), slot.word_bytes)) {
    return {slot.both.data() + slot.word_bytes, slot.stem_bytes};
  }
  const std::string_view stem = Compute(word);
  if (word.size() + stem.size() <= slot.both.size()) {
    slot.word_bytes = static_cast<std::uint8_t>(word.size());
    slot.stem_bytes = static_cast<std::uint8_t>(stem.size());
    std::ranges::copy(stem, std::ranges::copy(word, slot.both.begin()).out);
  }
  return stem;
}

std::string_view Stemmer::Compute(std::string_view word) {
  ++misses_;
  const sb_symbol* stem =
      sb_stemmer_stem(stemmer_.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                      static_cast<int>(word.size()));
  if (stem == nullptr) throw std::bad_alloc();
  const auto bytes = static_cast<std::size_t>(sb_stemmer_length(stemmer_.get()));
  return bytes == 0 ? word : std::string_view(reinterpret_cast<const char*>(stem), bytes);
}

}  // namespace winnow
