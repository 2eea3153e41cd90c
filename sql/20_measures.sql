-- The formulas, each written once. All of these inline.

CREATE OR REPLACE FUNCTION unscaled_tf(tf tf, n float8) RETURNS float8 IMMUTABLE
RETURN CASE WHEN tf = 'log' THEN 1 + ln(n) WHEN tf = 'binary' THEN 1 ELSE n END;

CREATE OR REPLACE FUNCTION tf_scale(tf tf, length float8) RETURNS float8 IMMUTABLE
RETURN CASE WHEN tf = 'relative' THEN 1 / greatest(length, 1) ELSE 1 END;

CREATE OR REPLACE FUNCTION tf_of(tf tf, n float8, length float8) RETURNS float8 IMMUTABLE
RETURN unscaled_tf(tf, n) * tf_scale(tf, length);

-- Never falls as the corpus grows, and never rises with df. The floors rely on both.
CREATE OR REPLACE FUNCTION idf_of(idf idf, size float8, df float8) RETURNS float8 IMMUTABLE
RETURN greatest(1e-6, CASE idf
    WHEN 'padded' THEN log10((greatest(size, 1) + 1) / df)
    WHEN 'plain' THEN log10(greatest(size, 1) / df)
    WHEN 'plus_one' THEN log10(greatest(size, 1) / (1 + df))
    WHEN 'smooth' THEN ln((1 + greatest(size, 1)) / (1 + df)) + 1
    ELSE 1
END);

CREATE OR REPLACE FUNCTION bm25_idf(size float8, df float8) RETURNS float8 IMMUTABLE
RETURN ln(1 + (greatest(size, 1) - df + 0.5) / (df + 0.5));

-- 2.2 n / (n + 1.2 (0.25 + 0.75 L / mean L)), in terms of 1/n and L/n. It falls as either grows.
CREATE OR REPLACE FUNCTION bm25_saturation(inverse_n float8, spacing float8, mean_length float8)
RETURNS float8 IMMUTABLE
RETURN 2.2 / (1 + 0.3 * inverse_n + 0.9 * spacing / mean_length);

-- What a shared term adds to p, or to a BM25 score, per unit of the query's factor for it.
CREATE OR REPLACE FUNCTION term_value(measure measure, tf tf, n float8, length float8, mean_length float8)
RETURNS float8 IMMUTABLE
RETURN CASE measure
    WHEN 'bm25' THEN bm25_saturation(1 / n, length / n, mean_length)
    ELSE tf_of(tf, n, length)
END;

-- p is the dot product, a and b the squared norms. Every measure rises with p and never with b.
CREATE OR REPLACE FUNCTION score_of(measure measure, alpha float8, p float8, a float8, b float8)
RETURNS float8 IMMUTABLE
RETURN p / CASE measure
    WHEN 'cosine' THEN sqrt(a * b)
    WHEN 'jaccard' THEN a + b - p
    WHEN 'dice' THEN alpha * a + (1 - alpha) * b
    WHEN 'overlap' THEN least(a, b)
    WHEN 'overlap_max' THEN greatest(a, b)
    WHEN 'bm25' THEN 1
END;

CREATE OR REPLACE FUNCTION rounded(score float8) RETURNS float8 IMMUTABLE
RETURN round(score * 1e12) / 1e12;

-- Bounds treat Jaccard as Dice, which ranks alike (D = 2J / (1 + J)) and is linear in p.
CREATE OR REPLACE FUNCTION bounding_measure(measure measure) RETURNS measure IMMUTABLE
RETURN CASE measure WHEN 'jaccard' THEN 'dice' ELSE measure END;

-- What a bound must reach if the score is to reach this one. The margin covers rounding.
CREATE OR REPLACE FUNCTION threshold_for(measure measure, score float8) RETURNS float8 IMMUTABLE
RETURN greatest(
    0, CASE measure WHEN 'jaccard' THEN 2 * score / (1 + score) ELSE score END * (1 - 1e-9) - 1e-11
);

-- A bounding measure is the cosine times a gain, which depends only on the ratio of the two norms.
CREATE OR REPLACE FUNCTION gain(measure measure, alpha float8, ratio float8) RETURNS float8 IMMUTABLE
RETURN score_of(measure, alpha, ratio, 1, ratio * ratio);

-- Where Dice's gain is largest. With α = 0.5, so is overlap_max's.
CREATE OR REPLACE FUNCTION peak_ratio(alpha float8) RETURNS float8 IMMUTABLE
RETURN sqrt(alpha / greatest(1 - alpha, 1e-90));

-- The largest gain over a range of ratios lies at an end, or at the peak.
CREATE OR REPLACE FUNCTION best_gain(measure measure, alpha float8, low float8, high float8, peak float8)
RETURNS float8 IMMUTABLE
RETURN greatest(
    gain(measure, alpha, low),
    gain(measure, alpha, high),
    gain(measure, alpha, least(high, greatest(low, peak)))
);
