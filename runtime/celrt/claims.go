package celrt

// Claims are a run's declared claims, as dyns. One that does not fit its schema
// is held as an [Error].
type Claims map[string]any

// HasClaim is has(run.claims.name).
func HasClaim(claims Claims, name string) (bool, error) {
	value, has := claims[name]
	if mistyped, is := value.(Error); is {
		return false, mistyped
	}
	return has, nil
}

// Claim is run.claims.name.
func Claim(claims Claims, name string) (any, error) {
	has, err := HasClaim(claims, name)
	if err != nil {
		return nil, err
	}
	if !has {
		return nil, Absent("run.claims." + name)
	}
	return claims[name], nil
}
