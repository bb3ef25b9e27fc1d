#include "base/hasher.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace winnow {

struct Hasher::State : XXH3_state_t {};

Hasher::Hasher() : state_(std::make_unique<State>()) { XXH3_64bits_reset(state_.get()); }
Hasher::~Hasher() = default;

void Hasher::Add(Bytes piece) { XXH3_64bits_update(state_.get(), piece.data(), piece.size()); }

std::uint64_t Hasher::hash() const { return XXH3_64bits_digest(state_.get()); }

}  // namespace winnow
