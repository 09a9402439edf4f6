"""The measures of the S-SHG paper, and the judges behind them. Writing headlines uses none of this."""
