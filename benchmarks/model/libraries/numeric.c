/* Pairs from libraries of checksums, ciphers, big numbers and real functions. */
#include "pairs.h"

#include <gmp.h>
#include <math.h>
#include <openssl/evp.h>
#include <xxhash.h>
#include <zlib.h>

enum { SIZE = 16 * 1024, REALS = 1024 };

static unsigned char *input, *output;
static double *reals;
static EVP_CIPHER_CTX *cipher;
static mpz_t a, b, modulus, result;

static void noise(size_t argument)
{
    (void)argument;
    input = random_bytes(SIZE);
    output = allocate(2 * SIZE);
}

#define CHECKSUM(name, expression)    \
    static uint64_t name(size_t size) \
    {                                 \
        return expression;            \
    }
CHECKSUM(zlib_crc, crc32_z(0, input, size))
CHECKSUM(zlib_adler, adler32_z(1, input, size))
CHECKSUM(xxh32, XXH32(input, size, 0))
CHECKSUM(xxh64, XXH64(input, size, 0))
CHECKSUM(xxh3, XXH3_64bits(input, size))

static uint64_t digest(const EVP_MD *kind, size_t size)
{
    REQUIRE(EVP_Digest(input, size, output, NULL, kind, NULL));
    return output[0];
}
CHECKSUM(md5, digest(EVP_md5(), size))
CHECKSUM(sha256, digest(EVP_sha256(), size))
CHECKSUM(sha512, digest(EVP_sha512(), size))
CHECKSUM(sha3, digest(EVP_sha3_256(), size))
CHECKSUM(blake2, digest(EVP_blake2b512(), size))

enum { AES_CTR, AES_CBC, AES_GCM, CHACHA };

static void start_cipher(size_t kind)
{
    const EVP_CIPHER *kinds[] = {EVP_aes_128_ctr(), EVP_aes_128_cbc(), EVP_aes_256_gcm(),
                                 EVP_chacha20()};
    noise(kind);
    cipher = EVP_CIPHER_CTX_new();
    REQUIRE(EVP_EncryptInit(cipher, kinds[kind], input, input + 32));
}

static uint64_t encipher(size_t kind)
{
    int size;
    REQUIRE(EVP_EncryptUpdate(cipher, output, &size, input, SIZE));
    return kind;
}

static void big_numbers(size_t bits)
{
    mpz_inits(a, b, modulus, result, NULL);
    mpz_import(a, bits / 8, 1, 1, 0, 0, random_bytes(bits / 8));
    mpz_import(b, bits / 8, 1, 1, 0, 0, random_bytes(bits / 8));
    mpz_import(modulus, bits / 8, 1, 1, 0, 0, random_bytes(bits / 8));
    mpz_setbit(modulus, 0);
    output = allocate(bits);
}

#define BIG(name, statement)          \
    static uint64_t name(size_t bits) \
    {                                 \
        statement;                    \
        return bits;                  \
    }
BIG(big_multiply, mpz_mul(result, a, b))
BIG(big_gcd, mpz_gcd(result, a, b))
BIG(big_power, mpz_powm(result, a, b, modulus))
BIG(big_invert, mpz_invert(result, a, modulus))
BIG(big_decimal, mpz_get_str((char *)output, 10, a))
BIG(big_hexadecimal, mpz_get_str((char *)output, 16, a))

static void reals_up_to(size_t limit)
{
    reals = allocate(REALS * sizeof *reals);
    for (size_t i = 0; i < REALS; i++)
        reals[i] = (random_number() + 1.0) / UINT32_MAX * (double)limit;
}

#define SUM(name, expression)                \
    static uint64_t name(size_t limit)       \
    {                                        \
        double sum = (double)limit;          \
        for (size_t i = 0; i < REALS; i++) { \
            double x = reals[i];             \
            sum += (expression);             \
        }                                    \
        return sum > 0;                      \
    }
SUM(sines, sin(x))
SUM(exponentials, exp(x))
SUM(powers, pow(x, 1.0 / 3))
SUM(cube_roots, cbrt(x))
SUM(logarithms, log(x))
SUM(arctangents, atan2(x, 3))

static const pair pairs[] = {
    {"checksum", {{"crc32", noise, zlib_crc, SIZE}, {"adler32", noise, zlib_adler, SIZE}}},
    {"xxhash", {{"32", noise, xxh32, SIZE}, {"xxh3", noise, xxh3, SIZE}}},
    {"fingerprint", {{"xxh64", noise, xxh64, SIZE}, {"md5", noise, md5, SIZE}}},
    {"sha2", {{"256", noise, sha256, SIZE}, {"512", noise, sha512, SIZE}}},
    {"aes-mode",
     {{"ctr", start_cipher, encipher, AES_CTR}, {"cbc", start_cipher, encipher, AES_CBC}}},
    {"digest", {{"sha3", noise, sha3, SIZE}, {"blake2", noise, blake2, SIZE}}},
    {"cipher",
     {{"aes-gcm", start_cipher, encipher, AES_GCM}, {"chacha20", start_cipher, encipher, CHACHA}}},
    {"gmp", {{"multiply", big_numbers, big_multiply, 16384}, {"gcd", big_numbers, big_gcd, 16384}}},
    {"gmp-modular",
     {{"power", big_numbers, big_power, 512}, {"invert", big_numbers, big_invert, 512}}},
    {"gmp-print",
     {{"decimal", big_numbers, big_decimal, 32768}, {"hex", big_numbers, big_hexadecimal, 32768}}},
    {"libm", {{"sin", reals_up_to, sines, 20}, {"exp", reals_up_to, exponentials, 20}}},
    {"cube-root", {{"pow", reals_up_to, powers, 1000}, {"cbrt", reals_up_to, cube_roots, 1000}}},
    {"libm-inverse",
     {{"log", reals_up_to, logarithms, 100}, {"atan2", reals_up_to, arctangents, 100}}},
};
LIST_PAIRS(pairs)
