<game size="1280 720">
  <var name="n" value="20"/>
  <material name="rough" friction="0.25"/>
  <template name="chip" x="{random(40, 1240)}" y="{random(300, 600)}" vx="{random(-200, 200)}" vy="{random(-300, 0)}">
    <shape circle="3" fill="white"/>
    <collider material="rough"/>
    <body mass="1"/>
    <lifetime seconds="1"/>
  </template>
  <scene name="main" gravity="0 900">
    <entity x="640" y="720"><collider box="1280 20" material="rough"/></entity>
    <on event="tick"><repeat count="{game.n}"><spawn extends="chip"/></repeat></on>
  </scene>
</game>
