package seal

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
)

var (
	oidData               = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	oidSignedData         = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2}
	oidContentType        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 3}
	oidMessageDigest      = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 4}
	oidSigningCertificate = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 47}

	withSHA256 = pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}}
	withRSA    = pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 1}, Parameters: asn1.NullRawValue}
	withECDSA  = pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 10045, 4, 3, 2}}
)

// These are the structures of RFC 5652 and RFC 5035.
type (
	contentInfo struct {
		Type    asn1.ObjectIdentifier
		Content signedData `asn1:"explicit,tag:0"`
	}
	signedData struct {
		Version      int
		Digests      []pkix.AlgorithmIdentifier `asn1:"set"`
		Content      struct{ Type asn1.ObjectIdentifier }
		Certificates asn1.RawValue
		Signers      []signerInfo `asn1:"set"`
	}
	signerInfo struct {
		Version    int
		Signer     issuerAndSerial
		Digest     pkix.AlgorithmIdentifier
		Attributes []attribute `asn1:"set,tag:0"`
		Algorithm  pkix.AlgorithmIdentifier
		Signature  []byte
	}
	issuerAndSerial struct {
		Issuer asn1.RawValue
		Serial *big.Int
	}
	attribute struct {
		Type   asn1.ObjectIdentifier
		Values []any `asn1:"set"`
	}
	signingCertificate struct{ Certificates []certificateID }
	certificateID      struct{ SHA256 []byte }
)

// signedData signs the digest of some content. PAdES has the time in the PDF, and forbids it here.
func (s *Seal) signedData(digest []byte) ([]byte, error) {
	certificate := sha256.Sum256(s.leaf.Raw)
	signer := signerInfo{
		Version: 1, Signer: issuerAndSerial{asn1.RawValue{FullBytes: s.leaf.RawIssuer}, s.leaf.SerialNumber}, Digest: withSHA256, Algorithm: withECDSA,
		Attributes: []attribute{
			{oidContentType, []any{oidData}},
			{oidMessageDigest, []any{digest}},
			{oidSigningCertificate, []any{signingCertificate{[]certificateID{{certificate[:]}}}}},
		},
	}
	if _, ok := s.key.(*rsa.PrivateKey); ok {
		signer.Algorithm = withRSA
	}
	signed, err := asn1.MarshalWithParams(signer.Attributes, "set")
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(signed)
	if signer.Signature, err = s.key.Sign(rand.Reader, sum[:], crypto.SHA256); err != nil {
		return nil, err
	}
	data := signedData{
		Version: 1, Digests: []pkix.AlgorithmIdentifier{withSHA256}, Signers: []signerInfo{signer},
		Certificates: asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: bytes.Join(s.chain, nil)},
	}
	data.Content.Type = oidData
	return asn1.Marshal(contentInfo{oidSignedData, data})
}
