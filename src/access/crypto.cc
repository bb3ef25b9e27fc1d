#include "access/crypto.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <unicode/unistr.h>
#include <unicode/usprep.h>

#include <algorithm>
#include <system_error>

namespace winnow::crypto {
namespace {

const unsigned char* In(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* Out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
int Length(std::string_view bytes) { return static_cast<int>(bytes.size()); }

void Must(bool has_succeeded) {
  if (has_succeeded) return;
  ::ERR_clear_error();
  throw std::system_error(std::make_error_code(std::errc::not_enough_memory), "OpenSSL");
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  std::string digest(kDigestBytes, '\0');
  Must(::EVP_Digest(bytes.data(), bytes.size(), Out(digest), nullptr, ::EVP_sha256(), nullptr) ==
       1);
  return digest;
}

std::string Hmac(std::string_view key, std::string_view bytes) {
  std::string digest(kDigestBytes, '\0');
  Must(::HMAC(::EVP_sha256(), key.data(), Length(key), In(bytes), bytes.size(), Out(digest),
              nullptr) != nullptr);
  return digest;
}

std::string Stretch(std::string_view password, std::string_view salt, std::uint32_t iterations) {
  std::string key(kDigestBytes, '\0');
  const char* const letters = password.data();
  Must(::PKCS5_PBKDF2_HMAC(letters, Length(password), In(salt), Length(salt),
                           static_cast<int>(iterations), ::EVP_sha256(), Length(key),
                           Out(key)) == 1);
  return key;
}

std::string RandomBytes(std::size_t count) {
  std::string bytes(count, '\0');
  Must(::RAND_bytes(Out(bytes), Length(bytes)) == 1);
  return bytes;
}

bool AreEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && ::CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string Xor(std::string_view bytes, std::string_view mask) {
  std::string mixed(bytes);
  for (std::size_t i = 0; i < mixed.size(); ++i) {
    mixed[i] = static_cast<char>(mixed[i] ^ mask[i % mask.size()]);
  }
  return mixed;
}

std::string ToBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(::EVP_EncodeBlock(Out(text), In(bytes), Length(bytes)));
  return text;
}

// OpenSSL skips spaces and decodes the padding too, so the proof is in encoding it again.
std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = ::EVP_DecodeBlock(Out(bytes), In(text), Length(text));
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.resize(std::max(size - padding, 0));
  return ToBase64(bytes) == text ? std::optional(std::move(bytes)) : std::nullopt;
}

std::string Normalized(std::string_view password) {
  std::string prepared(password);
  if (std::ranges::none_of(password, [](char byte) { return (byte & 0x80) != 0; })) return prepared;
  constexpr int kGrowthMax = 18;  // Of one character, under NFKC.
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUStringPrepProfilePointer profile(
      ::usprep_openByType(USPREP_RFC4013_SASLPREP, &status));
  const icu::UnicodeString given = icu::UnicodeString::fromUTF8(icu::StringPiece(password));
  std::u16string room(std::size_t{kGrowthMax} * given.length(), u'\0');
  const int length =
      ::usprep_prepare(profile.getAlias(), given.getBuffer(), given.length(), room.data(),
                       static_cast<int>(room.size()), USPREP_DEFAULT, nullptr, &status);
  if (U_FAILURE(status) != 0 || length == 0) return prepared;
  prepared.clear();
  return icu::UnicodeString(room.data(), length).toUTF8String(prepared);
}

KeyPair::KeyPair() {
  constexpr std::size_t kBits = 2048;
  key_.reset(::EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", kBits), ::EVP_PKEY_free);
  const std::unique_ptr<BIO, int (*)(BIO*)> text(::BIO_new(::BIO_s_mem()), ::BIO_free);
  Must(key_ != nullptr && text != nullptr && ::PEM_write_bio_PUBKEY(text.get(), key_.get()) == 1);
  public_pem_.resize(::BIO_ctrl_pending(text.get()));
  ::BIO_read(text.get(), public_pem_.data(), Length(public_pem_));
}

std::optional<std::string> KeyPair::Decrypt(std::string_view bytes) const {
  const std::unique_ptr<EVP_PKEY_CTX, void (*)(EVP_PKEY_CTX*)> work(
      ::EVP_PKEY_CTX_new(key_.get(), nullptr), ::EVP_PKEY_CTX_free);
  Must(work != nullptr && ::EVP_PKEY_decrypt_init(work.get()) == 1 &&
       ::EVP_PKEY_CTX_set_rsa_padding(work.get(), RSA_PKCS1_OAEP_PADDING) == 1);
  std::string plain(::EVP_PKEY_get_size(key_.get()), '\0');
  std::size_t size = plain.size();
  if (::EVP_PKEY_decrypt(work.get(), Out(plain), &size, In(bytes), bytes.size()) != 1) {
    ::ERR_clear_error();
    return std::nullopt;
  }
  plain.resize(size);
  return plain;
}

}  // namespace winnow::crypto
