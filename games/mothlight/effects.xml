<!-- Music, sounds and particles. -->
<library>
  <sound name="lullaby" file="music/village.ogg" volume="0.5"/>
  <sound name="wild" file="music/wild.ogg" volume="0.5"/>
  <sound name="echoes" file="music/crypt.ogg" volume="0.5"/>
  <sound name="battle" file="music/queen.ogg" volume="0.6"/>

  <sound name="swish" wave="noise" pitch="5000" slide="-20" seconds="0.11" volume="0.25" vary="2"/>
  <sound name="tumble" wave="noise" pitch="700" slide="8" seconds="0.2" volume="0.2"/>
  <sound name="snip" wave="noise" pitch="2400 1200" seconds="0.12" volume="0.3" vary="3"/>
  <sound name="thwack" wave="square" pitch="260" slide="-20" seconds="0.1" volume="0.3" vary="2"/>
  <sound name="ouch" wave="saw" pitch="440 300" slide="-9" seconds="0.24" volume="0.4"/>
  <sound name="pop" wave="noise" pitch="900" slide="-24" seconds="0.3" volume="0.4" vary="2"/>
  <sound name="warn" wave="triangle" pitch="500" slide="10" seconds="0.16" volume="0.3" vary="1"/>
  <sound name="spit" pitch="700" slide="-14" seconds="0.12" volume="0.35" vary="2"/>
  <sound name="shriek" wave="saw" pitch="900 1100 850 1200 700" slide="-5" seconds="0.8" volume="0.3"/>
  <sound name="rumble" wave="noise" pitch="110 90 120 80" seconds="0.8" volume="0.6"/>
  <sound name="kindle" wave="noise" pitch="400" slide="22" seconds="0.45" volume="0.35"/>
  <sound name="coin" wave="square" pitch="B5 E6" seconds="0.12" volume="0.13" vary="0.5"/>
  <sound name="heal" wave="triangle" pitch="C5 E5 G5 C6" seconds="0.3" volume="0.4"/>
  <sound name="fanfare" wave="square" pitch="F4 A4 C5 F5 0 E5 F5 A5" seconds="0.8" volume="0.2"/>
  <sound name="refuse" wave="square" pitch="D3 A2" seconds="0.18" volume="0.2"/>
  <sound name="fall" wave="triangle" pitch="A4 F4 D4 A3 D3" seconds="1.2" volume="0.6"/>

  <particles name="sparks" shape="square" life="0.12 0.3" speed="60 190" direction="0" spread="100" damping="6" size="3 1" color="#fff6e0 #ffd15c"/>
  <particles name="dust" life="0.25 0.5" speed="8 36" damping="3" size="4 6 0" color="#c9d3e0"/>
  <particles name="smoke" life="0.3 0.55" speed="20 70" damping="5" gravity="0 -40" size="7 9 0" color="#fff6e0 #8b93b3" emissive="true"/>
  <particles name="scraps" shape="square" life="0.3 0.55" speed="30 90" spread="150" gravity="0 300" size="3 2" color="white" tints="white #bbb"/>
  <particles name="embers" shape="square" life="0.6 1.4" speed="10 34" spread="70" size="1" color="#fff6e0 #ffd15c #d8403f" emissive="true"/>
  <particles name="fireflies" shape="square" life="3 5" speed="3 9" size="1 2 1 2 1" color="#c6e07a00 #c6e07a #fff6e0 #c6e07a00"/>
</library>
