/* certs_signing.c: keys are P-256, which every client accepts and which is quick to sign with. With
 * checked arguments OpenSSL fails only for want of memory, hence the assertions. */
#include "cli/certs_signing.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include "base/assert.h"
#include "base/private_file.h"

enum {
    AUTHORITY_DAYS = 20 * 365,
    SERIAL_NUMBER_BITS = 127,
};

static void must(bool succeeded)
{
    ASSERT(succeeded);
}

static void add_to_subject(X509 *certificate, const char *field, const char *value)
{
    must(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                    (const uint8_t *)value, -1, -1, 0));
}

/* It is valid from yesterday, for machines whose clocks are behind. */
static struct certified_key start(const char *name, int days)
{
    struct certified_key pair = {EVP_EC_gen("P-256"), X509_new()};
    X509 *certificate = pair.certificate;
    BIGNUM *serial = BN_new();
    must(pair.key != NULL && certificate != NULL && serial != NULL);
    must(BN_rand(serial, SERIAL_NUMBER_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
    must(BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) != NULL);
    BN_free(serial);
    must(X509_set_version(certificate, X509_VERSION_3) && X509_set_pubkey(certificate, pair.key));
    must(X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) != NULL);
    must(X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL) != NULL);
    add_to_subject(certificate, "O", "Rowboat");
    add_to_subject(certificate, "CN", name);
    return pair;
}

static void extend(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    must(extension != NULL && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static void sign(X509 *certificate, const struct certified_key *issuer)
{
    must(X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate)));
    extend(certificate, issuer->certificate, NID_subject_key_identifier, "hash");
    extend(certificate, issuer->certificate, NID_authority_key_identifier, "keyid");
    must(X509_sign(certificate, issuer->key, EVP_sha256()) > 0);
}

struct certified_key certified_key_for_authority(void)
{
    struct certified_key pair = start("Rowboat authority", AUTHORITY_DAYS);
    extend(pair.certificate, NULL, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    extend(pair.certificate, NULL, NID_key_usage, "critical,keyCertSign");
    sign(pair.certificate, &pair);
    return pair;
}

static void add_hosts(X509 *certificate, const char *const *hosts, size_t host_count)
{
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    for (size_t index = 0; index < host_count; index++) {
        GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, GEN_IPADD, hosts[index], false);
        if (name == NULL) {
            name = a2i_GENERAL_NAME(NULL, NULL, NULL, GEN_DNS, hosts[index], false);
        }
        must(name != NULL && sk_GENERAL_NAME_push(names, name) > 0);
    }
    must(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, false, 0) == 1);
    GENERAL_NAMES_free(names);
}

struct certified_key certified_key_for_node(const struct certified_key *authority, const char *name,
                                            const char *const *hosts, size_t host_count, int days)
{
    struct certified_key pair = start(name, days);
    extend(pair.certificate, NULL, NID_basic_constraints, "critical,CA:FALSE");
    extend(pair.certificate, NULL, NID_key_usage, "critical,digitalSignature");
    extend(pair.certificate, NULL, NID_ext_key_usage, "serverAuth,clientAuth");
    add_hosts(pair.certificate, hosts, host_count);
    sign(pair.certificate, authority);
    return pair;
}

/* NULL for any other kind of name. */
static const char *host_of(const GENERAL_NAME *name, struct arena *arena)
{
    if (name->type == GEN_DNS) {
        return arena_format(arena, "%.*s", name->d.dNSName->length, name->d.dNSName->data);
    }
    if (name->type != GEN_IPADD) {
        return NULL;
    }
    const ASN1_OCTET_STRING *address = name->d.iPAddress;
    int family = address->length == sizeof(struct in6_addr) ? AF_INET6 : AF_INET;
    return address->length < (int)sizeof(struct in_addr)
               ? NULL
               : inet_ntop(family, address->data, arena_allocate(arena, INET6_ADDRSTRLEN),
                           INET6_ADDRSTRLEN);
}

const char *certificate_file_hosts(const char *path, struct arena *arena)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = file == NULL ? NULL : PEM_read_bio_X509(file, NULL, NULL, NULL);
    BIO_free(file);
    if (certificate == NULL) {
        return NULL;
    }
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    const char *hosts = NULL;
    for (int index = 0; index < sk_GENERAL_NAME_num(names); index++) {
        const char *host = host_of(sk_GENERAL_NAME_value(names, index), arena);
        if (host != NULL) {
            hosts = hosts == NULL ? host : arena_format(arena, "%s,%s", hosts, host);
        }
    }
    GENERAL_NAMES_free(names);
    X509_free(certificate);
    return hosts;
}

static X509 *find_certificate_of(const EVP_PKEY *key, const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = NULL;
    while (file != NULL && (certificate = PEM_read_bio_X509(file, NULL, NULL, NULL)) != NULL &&
           !X509_check_private_key(certificate, key)) {
        X509_free(certificate);
    }
    BIO_free(file);
    return certificate;
}

bool certified_key_load(struct certified_key *pair, const char *certificate_path,
                        const char *key_path, struct status *status)
{
    if (!private_file_check(key_path, status)) {
        return false;
    }
    BIO *file = BIO_new_file(key_path, "r");
    pair->key = file == NULL ? NULL : PEM_read_bio_PrivateKey(file, NULL, NULL, NULL);
    BIO_free(file);
    if (pair->key == NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "cannot read a key from %s", key_path);
    }
    pair->certificate = find_certificate_of(pair->key, certificate_path);
    return pair->certificate != NULL ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "%s holds no certificate for the key in %s",
                certificate_path, key_path);
}

/* Frees `text`. */
static bool save_text(BIO *text, const char *path, struct status *status)
{
    char *data = NULL;
    size_t size = (size_t)BIO_get_mem_data(text, &data);
    bool saved = private_file_replace(path, bytes_of(data, size), status);
    BIO_free(text);
    return saved;
}

bool certified_key_save(const struct certified_key *pair, const char *certificate_path,
                        const char *key_path, struct status *status)
{
    BIO *key = BIO_new(BIO_s_mem());
    must(PEM_write_bio_PrivateKey(key, pair->key, NULL, NULL, 0, NULL, NULL));
    if (!save_text(key, key_path, status)) {
        return false;
    }
    BIO *certificate = BIO_new(BIO_s_mem());
    must(PEM_write_bio_X509(certificate, pair->certificate));
    return save_text(certificate, certificate_path, status) &&
           (chmod(certificate_path, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH) == 0 ||
            FAIL(status, STATUS_INTERNAL, "cannot make %s public: %m", certificate_path));
}

void certified_key_free(struct certified_key *pair)
{
    EVP_PKEY_free(pair->key);
    X509_free(pair->certificate);
    *pair = (struct certified_key){0};
}
