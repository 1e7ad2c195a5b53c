echo $1 >> calls
echo $(($1 + $(cat offset)))
